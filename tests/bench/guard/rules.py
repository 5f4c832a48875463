"""A rule set like a public one in its kinds of rules, and in how often their patterns occur."""

import random
import string

from demo.webtext import WORDS
from tests.bench.traffic import attacks

_OUT, _IN = "$HOME_NET any -> $EXTERNAL_NET any", "$EXTERNAL_NET any -> $HOME_NET any"
_REQUEST, _RESPONSE = "flow:established,to_server;", "flow:established,to_client;"

# How many rules there are of each kind. Each {name} is drawn anew for every rule.
_KINDS = {
    f'dns {_OUT} (dns.query; dotprefix; content:".{{domain}}"; nocase; endswith;': 300,
    f'dns {_OUT} (dns.query; content:"{{domain}}"; bsize:<40; nocase;': 100,
    f'tls {_OUT} ({_REQUEST} tls.sni; content:"{{domain}}"; startswith; endswith;': 150,
    f'tls {_IN} ({_RESPONSE} tls.cert_subject; content:"CN={{domain}}";': 30,
    f'http {_OUT} ({_REQUEST} http.host; content:"{{domain}}"; endswith;': 40,
    f'http {_OUT} ({_REQUEST} http.user_agent; content:"{{rare}}/"; startswith;': 40,
    f'http {_IN} ({_REQUEST} http.uri; content:"/{{word}}.php?"; nocase; content:"{{other}}=";'
    ' pcre:"/UNION.+SELECT/i";': 150,
    f'http {_OUT} ({_REQUEST} http.method; content:"POST"; http.request_body;'
    ' content:"{word}="; depth:20; content:"&{rare}="; distance:0; fast_pattern;': 50,
    f'http {_OUT} ({_REQUEST} http.header; content:"X-{{rare}}|3a 20|"; http.header_names;'
    ' content:!"Referer";': 40,
    f'http {_IN} ({_RESPONSE} file.data; content:"{{rare}}("; nocase; content:"{{word}}";': 100,
    f'http {_IN} ({_RESPONSE} file.data; content:"function {{word}}_{{other}}"; fast_pattern;'
    r' pcre:"/^\(\w+\)\x7beval/R";': 30,
    f'http {_IN} ({_RESPONSE} file.data; content:"/{{word}}/"; content:".exe"; within:12;': 4,
    f'http {_OUT} ({_REQUEST} http.uri; content:".{{rare}}"; endswith; flowbits:set,b{{bit}};'
    " flowbits:noalert;": 16,
    f'http {_IN} ({_RESPONSE} flowbits:isset,b{{bit}}; file.data; content:"MZ"; depth:2;': 8,
    f'tcp {_IN} (flow:established; content:"|{{bytes}}|"; content:"{{word}}"; distance:0;': 80,
    f'tcp {_OUT} ({_REQUEST} dsize:<200; content:"|{{pair}} 00 00|"; depth:4;'
    " byte_test:2,>,512,0,relative;": 30,
    f'tcp {_IN} ({_RESPONSE} content:"|{{pair}}|"; offset:4; depth:2; isdataat:!60,relative;': 10,
    f'tcp any any -> $HOME_NET {{port}} ({_REQUEST} content:"{{word}} ";'
    ' pcre:"/^.{{400}}/R";': 40,
    'udp any any -> $HOME_NET {port} (content:"|{bytes}|"; content:"|{pair}|"; within:30;': 30,
    "tcp any any -> $HOME_NET {port} (flags:S;"
    " threshold:type both,track by_src,count 9,seconds 60;": 8,
    "ip [{addresses}] any -> $HOME_NET any (": 10,
}
# The rules from this sid on find the planted attacks.
FIRST_PLANTED = 9000


def text() -> str:
    rng = random.Random(1)
    common = [_filled(kind, rng) for kind, count in _KINDS.items() for _ in range(count)]
    planted = [
        f"http any any -> any any (http.user_agent; {_content(attacks.AGENT)}",
        f"dns any any -> any any (dns.query; {_content(attacks.QUERY)}",
        f"udp any any -> any any ({_content(attacks.DATAGRAM)}",
        *(f"http {_IN} (file.data; {_content(attack)}" for attack in attacks.IN_BODIES),
        *(f"tcp {_IN} (flow:established; {_content(attack)}" for attack in attacks.IN_STREAMS),
    ]
    numbered = [*enumerate(common, 1), *enumerate(planted, FIRST_PLANTED)]
    return "".join(f'alert {rule} msg:"generated"; sid:{sid};)\n' for sid, rule in numbered)


def usual(rng: random.Random, count: int) -> list[str]:
    """Any number of rules in those proportions, each without its action and its sid."""
    return [_filled(kind, rng) for kind in rng.choices([*_KINDS], [*_KINDS.values()], k=count)]


def _content(data: bytes) -> str:
    return f'content:"|{data.hex(" ")}|";'


def _filled(kind: str, rng: random.Random) -> str:
    rare = "".join(rng.choices(string.ascii_lowercase, k=rng.randrange(4, 12)))
    word, other = rng.sample([word for word in WORDS if len(word) > 3], 2)
    return kind.format(
        word=word,
        other=other,
        rare=rare,
        domain=f"{word}-{rare}.{rng.choice(('com', 'net', 'top', 'xyz'))}",
        bytes=rng.randbytes(rng.randrange(4, 16)).hex(" "),
        pair=rng.randbytes(2).hex(" "),
        bit=rng.randrange(4),
        port=rng.choice((21, 25, 445, 1433, 3389, rng.randrange(1024, 65536))),
        addresses=",".join(f"203.{rng.randrange(256)}.{rng.randrange(256)}.7" for _ in range(30)),
    )
