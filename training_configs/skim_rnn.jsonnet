// Skim-RNN.
local recipes = import 'recipes.libsonnet';

(import 'lstm_dag.jsonnet') + recipes.skim_rnn
