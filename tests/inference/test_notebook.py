import pickle

from hypothesis import given
from hypothesis import strategies as st

from allennlp_budget import Prediction, load
from allennlp_budget.core.lexicon import Lexicon
from allennlp_budget.inference.marking import runs_of


def test_a_model_and_a_prediction_print_in_a_line(export_path):
    assert repr(load(export_path)).startswith("<Classifier (export): classification, 2 labels (")
    probs = {f"intent_{n}": n / 2926 for n in range(77)}
    assert repr(Prediction(3, 9, "intent_76", probs, spans=[[0, 1]] * 500)) == (
        "Prediction(label='intent_76', probs={'intent_76': 0.026, 'intent_75': 0.0256, "
        "'intent_74': 0.0253, ...}, words_read=3, words_total=9)"
    )
    assert repr(Prediction(1, 2, value=1 / 3)).startswith("Prediction(value=0.333, ")
    assert repr(Prediction(1, 2, None, {"a": 0.1}, labels=[])).startswith("Prediction(labels=[], ")


def test_a_prediction_displays_its_own_words_marked(export_path, browser):
    texts = ["w1 hollow", "w1 <img src=x> w2 superb & w3"]
    model, tab = load(export_path), browser.new_page()
    for budget, wanted in (0.2, ["superb"]), (1, ["w1", "w2 ", "superb", " & w3"]):
        answer = model.predict(texts, budget, explain=True)[1]
        tab.set_content(answer._repr_html_())
        assert "".join(tab.locator("mark").all_text_contents()) == "".join(wanted)
        assert "superb" in " ".join(tab.locator("b").all_text_contents())
        assert (tab.locator("div").last.inner_text(), tab.locator("img").count()) == (texts[1], 0)
    assert pickle.loads(pickle.dumps(answer))._repr_html_() is None


@given(st.text("a <b>ﷺ́好\n", max_size=30), st.integers(1, 40))
def test_marking_keeps_every_character(text, most):
    runs = runs_of(text, Lexicon({"a": 2}, 1), [[[0, len(text)]], [[0, 1]]], most)
    assert "".join(part for part, _ in runs) == text[:most] + " […]" * (len(text) > most)
