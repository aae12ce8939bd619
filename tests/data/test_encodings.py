"""Legacy encodings are ordinary, and open with no flag."""

import pytest

from allennlp_budget.data.lines import read_lines
from allennlp_budget.errors import InputError
from tests.data.test_dataset import read, table

TEXTS = {
    "cp1252": ["It’s a café with ½ a menu — and a naïve waiter", "The “crème brûlée” costs 5 €"],
    "cp1254": ["Çorba soğuk geldi, garson çok ilgisizdi", "Işıklar güzel, fiyatlar şaşırtıcı"],
    "cp1250": ["Zupa była zimna, a obsługa niemiła", "Świetne ciasto, chętnie wrócę w środę"],
    "iso8859-2": ["Polévka byla studená a číšník nepříjemný", "Výborný koláč, určitě přijdu zase"],
    "mac-roman": [
        "La soupe était tiède et le serveur très désagréable",
        "Un gâteau à goûter en été",
    ],
    "cp1251": ["Суп был холодный, а официант грубый", "Очень хороший пирог, приду ещё"],
    "koi8-r": ["Суп был холодный, а официант грубый", "Очень хороший пирог, приду снова"],
    "cp1253": ["Η σούπα ήταν κρύα και ο σερβιτόρος αγενής", "Πολύ καλή πίτα, θα ξανάρθω"],
    "cp932": ["スープは冷たく、店員は不親切でした。", "とても良いケーキです。また来ます。"],
    "gbk": ["汤是凉的，服务员态度也不好", "这个蛋糕非常好吃，我还会再来"],
    "cp949": ["국이 차갑고 직원이 불친절했습니다", "정말 맛있는 케이크입니다"],
}


@pytest.mark.parametrize("encoding", TEXTS)
def test_a_table_opens_in_its_own_encoding(tmp_path, encoding):
    rows = list(zip(TEXTS[encoding], "ab", strict=True)) * 3
    assert read(tmp_path / "a.csv", table(rows).encode(encoding)) == rows


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("text", ["Il film è bello", "C'est à voir", "süß", "10 €", "it’s"])
def test_a_few_accents_however_late_they_come(tmp_path, text, encoding):
    path = tmp_path / "a.txt"
    path.write_bytes(("a line with no accent in it\r\n" * 40_000 + text).encode(encoding))
    assert list(read_lines(path))[40_000:] == [text]


@pytest.mark.parametrize("size", [2**17 - 1, 2**18 - 1])
def test_a_character_across_two_chunks(tmp_path, size):
    (tmp_path / "a.txt").write_bytes(f"{'x' * size}字 café".encode())
    assert "".join(read_lines(tmp_path / "a.txt")) == f"{'x' * size}字 café"


def test_a_later_byte_that_does_not_fit_is_named(tmp_path):
    content = table([("déjà vu", "a")] * 30_000).encode() + b"caf\xe9,a\n"
    with pytest.raises(InputError, match="line 30002: byte 0xe9 is not UTF-8"):
        read(tmp_path / "a.csv", content)
