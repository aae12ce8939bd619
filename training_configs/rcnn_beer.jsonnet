// Lei et al.'s selector and classifier, on five aspects of beer reviews. Name your copy's files.
local recipes = import 'recipes.libsonnet';

(import 'lstm_dag.jsonnet') + recipes.rcnn_selector + recipes.regression + {
  train_data_path: 'beer/train.txt.gz',
  validation_data_path: 'beer/heldout.txt.gz',
  dataset_reader+: { base_reader+: { type: 'beer_reviews' } },
  model+: { encoder: { type: 'rcnn', hidden_size: 64, num_layers: 2 } },
}
