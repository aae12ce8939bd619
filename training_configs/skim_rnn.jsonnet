// Skim-RNN, set for texts of a few hundred words.
local recipes = import 'recipes.libsonnet';

(import 'lstm_dag.jsonnet') + recipes.skim_rnn(skim_weight=0.004)
