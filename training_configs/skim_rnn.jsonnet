// Skim-RNN: a plain LSTM in the warm start, which then learns what to skim.
local recipes = import 'recipes.libsonnet';

(import 'lstm_dag.jsonnet') + recipes.skim_rnn()
