"""`train --linear`: a whole model, with both dials and its promises, that never meets torch."""

from allennlp_budget.core.fingerprints import fingerprint
from allennlp_budget.fitting.census import Census, SplitTexts
from allennlp_budget.fitting.corpus import Corpus, KnownWords
from allennlp_budget.fitting.linear_stage import LinearSettings, fit_linear_stage
from allennlp_budget.fitting.plain_model import cross_validation, linear_model
from allennlp_budget.fitting.policies import with_policies
from allennlp_budget.fitting.split import Parts
from allennlp_budget.fitting.teaching import ModelTeacher, lessons, taught
from allennlp_budget.fitting.vectors import lsa_vectors
from allennlp_budget.inference.engine import Engine
from allennlp_budget.schema.tasks import Task


def train_linear_model(task: Task, parts: Parts, settings: LinearSettings) -> Engine:
    """Fit the linear stage, and certify it on the validation texts.

    Unlabelled texts give it word vectors. It then labels them, and learns again from all the texts.
    """
    valid = [] if parts.is_cross_validated else parts.valid
    held_out = {fingerprint(record.texts) for record in valid} if parts.unlabelled else set()
    unlabelled = [
        record for record in parts.unlabelled if fingerprint(record.texts) not in held_out
    ]

    census = Census()
    labelled_texts = census.add(parts.train)
    other_texts = census.add(unlabelled)
    vocabulary = KnownWords.commonest(census)
    task = task.fitted([record.label for record in parts.train])
    corpus = Corpus(task, vocabulary, labelled_texts)
    vectors = None
    if unlabelled:
        all_words = vocabulary.rows_of(SplitTexts.joined([labelled_texts, other_texts]))
        vectors = lsa_vectors(vocabulary.forms, all_words)

    fit = fit_linear_stage(corpus, settings, vectors, all_folds=parts.is_cross_validated)
    model = linear_model(corpus, fit)
    figures = None if valid else cross_validation(corpus, fit.held_out)
    if unlabelled and task.has_classes:
        questions = lessons(task.of_classes, parts.train, unlabelled)
        answers = taught(questions, ModelTeacher(model, task.of_classes), task.of_classes)
        corpus = corpus.with_records(list(answers))
        model = linear_model(corpus, fit_linear_stage(corpus, settings, vectors))
    model.cross_validation = figures
    return with_policies(model, valid)
