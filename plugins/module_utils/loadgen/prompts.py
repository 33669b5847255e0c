"""Chat requests with seeded prompts that share no prefix."""

from __future__ import annotations

import itertools
import json
import random
from dataclasses import dataclass
from typing import Any

# Common enough to be one token each in the usual vocabularies.
WORDS = """
time year people way day man thing woman life child world school state family student group country problem hand
part place case week company system program question work government number night point home water room mother area
money story fact month lot right study book eye job word business issue side kind head house service friend father
power hour game line end member law car city community name president team minute idea kid body information back
parent face level office door health person art war history party result change morning reason research girl guy
moment air teacher force education foot boy age policy process music market sense nation plan college interest death
experience effect use class control care field development role effort rate heart drug show leader light voice wife
police mind price report decision son view town road arm difference value building action model season society tax
director position player record paper space ground form event official matter center couple site project activity
star table need court oil situation cost industry figure street image phone data picture practice piece land product
doctor wall patient worker news test movie north love support technology step baby computer type attention film tree
source organization hair window evidence population truth song energy period course summer plant opportunity term
letter condition choice rule daughter south husband floor campaign material economy hospital church risk fire future
defense security bank west sport board subject officer rest behavior performance top goal second bed order author
"""
VOCABULARY = WORDS.split()
# These words differ from run to run whatever the seed, or a server's prefix cache would remember the last run.
UNIQUE_WORDS = 4
PASSAGES = 4096


@dataclass(frozen=True)
class Template:
    """What every request of a load has in common."""

    head: bytes
    fields: dict[str, Any]
    words: int


class Requests:
    def __init__(self, template: Template, seed: str) -> None:
        self._head = template.head
        self._seeded, self._unseeded = random.Random(seed), random.Random()
        self._words = max(0, template.words - UNIQUE_WORDS)
        words = [" " + word for word in self._seeded.choices(VOCABULARY, k=PASSAGES + self._words)]
        self._text = "".join(words).encode()
        self._offsets = [0, *itertools.accumulate(map(len, words))]
        self._opening = json.dumps(template.fields)[:-1].encode() + b', "messages": [{"role": "user", "content": "'

    def next(self) -> bytes:
        unique = " ".join(self._unseeded.choices(VOCABULARY, k=UNIQUE_WORDS)).encode()
        first = int(self._seeded.random() * PASSAGES)
        passage = self._text[self._offsets[first] : self._offsets[first + self._words]]
        body = b'%s%s%s"}]}' % (self._opening, unique, passage)
        return b"%s%d\r\n\r\n%s" % (self._head, len(body), body)
