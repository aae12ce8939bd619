"""What an archive holds beside AllenNLP's config, weights and vocabulary."""

from allennlp_budget.schema.formats import Stored, WordRules

# Both are kept in the vocabulary, which every archive holds whatever its config says, and which
# is read before the model is built. AllenNLP adds no padding entry to a name that ends in "tags".
VERSION_NAMESPACE, HEADER_NAMESPACE = "format_version_tags", "header_tags"


class ArchiveHeader(Stored):
    task: str
    word_rules: WordRules
