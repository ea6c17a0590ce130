"""The sentences that only planning again writes, in the design's language."""

from plans.planning.phrases import Phrases

_SENTENCES = {
    "en": {
        "follow_up_title": "Follow up: {title}",
        "follow_up_objective": "The design changed after {ids} was done. Bring that work in line with it.",
    },
    "ja": {
        "follow_up_title": "追加対応：{title}",
        "follow_up_objective": "{ids} の完了後に設計が変更された。実装を新しい設計に合わせる。",
    },
    "zh": {
        "follow_up_title": "跟进：{title}",
        "follow_up_objective": "{ids} 完成后设计有变更。请按新设计调整已完成的工作。",
    },
}


def sentence(say: Phrases, key: str, /, **values: str) -> str:
    return _SENTENCES.get(say.language, _SENTENCES["en"])[key].format(**values)
