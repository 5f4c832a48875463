"""Makes a hit and a near miss from each rule's own contents, and compares two engines on them.

Real captures fire few rules; this fires nearly all. It shares nothing with the engine's parser,
and has no say in what is right: Suricata's alerts are the reference. A rule passes through

    rule       its text, as a header and the `checks` on each buffer
    layout     bytes that meet those checks, helped by `regex` and judged by `model`
    near_miss  the same bytes, just spoiled
    dialogue   messages that carry the buffers: see `web` and `certificate`
    endpoints  addresses and ports that fit the header
    flows      packets

and `report` compares the alerts, flow by flow.
"""
