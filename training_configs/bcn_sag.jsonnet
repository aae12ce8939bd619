// Sentence aggregation.
local recipes = import 'recipes.libsonnet';

(import 'bcn_dag.jsonnet') + recipes.units('sentence')
