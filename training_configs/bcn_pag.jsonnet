// Phrase aggregation on SST-2, with phrases from its parse trees.
local recipes = import 'recipes.libsonnet';

(import 'bcn_dag.jsonnet') + recipes.sst + recipes.units('phrase')
