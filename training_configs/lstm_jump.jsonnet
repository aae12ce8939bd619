// LSTM-Jump, set for texts of a few hundred words.
local recipes = import 'recipes.libsonnet';

(import 'lstm_dag.jsonnet') + recipes.lstm_jump(words_per_read=80, max_jump=40, max_jumps=8)
