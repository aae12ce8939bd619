"""A made-up corpus in which a few planted words give the label away."""

import json
import random

SIGNAL = {
    "pos": ["splendid", "superb", "lovely", "moving"],
    "neg": ["dreadful", "tedious", "clumsy", "hollow"],
}
SIGNAL_WORDS = {word for words in SIGNAL.values() for word in words}
FILLER = [f"w{number}" for number in range(200)]
# Zipf's law, so that some fillers are commoner than the planted words and some are rarer.
WEIGHTS = [1 / (rank + 1) for rank in range(len(FILLER))]


def planted(count, seed):
    generator = random.Random(seed)
    records = []
    for number in range(count):
        label = generator.choice(["pos", "neg"])
        words = generator.choices(FILLER, WEIGHTS, k=generator.randint(15, 40))
        for word in generator.choices(SIGNAL[label], k=2):
            words.insert(generator.randint(0, len(words)), word)
        records.append({"id": number, "text": " ".join(words), "label": label})
    return records


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return str(path)


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def planted_pairs(count, seed):
    """The planted words are in the hypothesis; the premise has none."""
    generator = random.Random(seed)
    return [
        {
            "premise": " ".join(generator.choices(FILLER, WEIGHTS, k=generator.randint(3, 9))),
            "hypothesis": record["text"],
            "label": record["label"],
        }
        for record in planted(count, seed)
    ]


TAGS = {"food": ["bread", "soup"], "music": ["drum", "song"], "sport": ["goal", "race"]}


def tagged(count, seed):
    """A text has a word of each of its tags, and may have none."""
    generator = random.Random(seed)
    records = []
    for _ in range(count):
        tags = [tag for tag in TAGS if generator.random() < 0.35]
        words = generator.choices(FILLER, WEIGHTS, k=generator.randint(6, 12))
        for tag in tags:
            words.insert(generator.randint(0, len(words)), generator.choice(TAGS[tag]))
        records.append({"text": " ".join(words), "labels": tags})
    return records


TOPICS = {
    "billing": ["invoice", "refund", "charged", "card", "price"],
    "delivery": ["parcel", "courier", "late", "tracking", "box"],
    "login": ["password", "locked", "code", "account", "reset"],
    "abuse": ["idiot", "threat", "insult", "scam", "rude"],
}


def tickets(count, seed, has_tags=False):
    """Texts that are hard to label: the last topic is rare, and a cue may be missing or mislead."""
    generator = random.Random(seed)
    cues = [word for words in TOPICS.values() for word in words]
    records = []
    for _ in range(count):
        topics = generator.choices(list(TOPICS), [4, 3, 3, 1])
        if has_tags:
            topics = [topic for topic in TOPICS if generator.random() < 0.2]
        words = generator.choices(FILLER, WEIGHTS, k=generator.randint(5, 12))
        words += generator.choices(cues, k=generator.random() < 0.4)
        for topic in topics:
            words += generator.choices(TOPICS[topic], k=generator.choice([0, 1, 1, 2, 2, 3, 3]))
        generator.shuffle(words)
        records.append({"text": " ".join(words), "label": topics if has_tags else topics[0]})
    return records
