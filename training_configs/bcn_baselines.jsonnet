// BCN without aggregation, with the stop-word and L1 selectors. It needs NLTK's stop words.
local recipes = import 'recipes.libsonnet';

(import 'bcn_dag.jsonnet') + recipes.without_aggregation + recipes.baseline_selectors
