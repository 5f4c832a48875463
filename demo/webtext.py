"""Makes large amounts of harmless text that looks like the web: markup, scripts, styles, JSON."""

import base64
import random

_VOCABULARY = """
about account active archive article author basket border button cache calendar category change
chart column comment contact content country create customer data default delivery detail dialog
document element event export feature field filter footer form gallery group header height history
image index input item label language layout length library link list login margin media menu
message model network news number option order page panel picture player price product profile
query record region report request result review search section select service session setting
share size source status store style summary support table target template theme title toggle
update user value version video view weather widget width window the of and to in for with on
"""
WORDS = _VOCABULARY.split()
_LINES = (
    '<div class="{0}-{1}" id="{2}{n}"><span>{prose}</span></div>',
    '<li><a href="/{0}/{1}.html?{2}={n}" title="{1} {0}">{prose}</a></li>',
    "<p>{prose}. {prose}, {0} {1}.</p>",
    '<img src="https://static.example.com/{0}/{n}.jpg" alt="{prose}" width="{n}">',
    "<script>function {0}_{1}(e){{var t=document.getElementById('{2}');return t&&e>{n}}}</script>",
    "<style>.{0} .{1}:hover{{margin:{n}px auto;color:#{n:06x};display:block}}</style>",
    '{{"{0}":{n},"{1}":"{prose}","{2}":[true,null],"token":"{token}"}}',
)
_DIFFERENT_LINES = 30_000


def web_text(size: int, seed: int = 1) -> bytes:
    """Exactly `size` bytes. Drawing from a pool of lines is quick, and has no period."""
    rng = random.Random(seed)
    pool = [_line(rng) for _ in range(min(_DIFFERENT_LINES, size // 100 + 1))]
    text = bytearray()
    while len(text) < size:
        text += b"".join(rng.choices(pool, k=1000))
    del text[size:]
    return bytes(text)


def _line(rng: random.Random) -> bytes:
    line = rng.choice(_LINES).format(
        *rng.sample(WORDS, 3),
        n=rng.randrange(2000),
        prose=" ".join(rng.choices(WORDS, k=rng.randrange(2, 14))).capitalize(),
        token=base64.b64encode(rng.randbytes(24)).decode(),
    )
    return line.encode() + b"\n"
