"""Seeded generators of the project's own workloads. Each plants some of the `attacks`.

content    what responses and files hold
elephants  one connection: of web pages, of gzip bodies, or of bytes that are not HTTP
reordered  downloads over a path that reorders, loses and repeats
crowd      very many flows that are all open at once
patterns   traffic made of the rules' own fast patterns
"""
