"""Takes the HTML out of the wording that survey tools export."""

import html
import re

from narriva.text import tidy

_HIDDEN = re.compile(r"<(style|script)\b.*?</\1>|<!--.*?-->", re.I | re.DOTALL)
_INLINE = re.compile(r"</?(a|b|i|u|em|strong|span|font|su[bp]|small|big|mark|s|o:p)(\s[^<>]*)?>", re.I)
_BLOCK = re.compile(
    r"</?(br|p|div|li|[ou]l|h[1-6r]|t[rdh]|table|tbody|thead|img|center|blockquote)([\s/][^<>]*)?>", re.I
)


def unmarked(text: str) -> str:
    """Return the text, tidied and without HTML. Only known tags are removed, so that "<5 years" stays."""
    if "<" not in text and "&" not in text:
        return tidy(text)
    return tidy(html.unescape(_BLOCK.sub(" ", _INLINE.sub("", _HIDDEN.sub("", text)))))
