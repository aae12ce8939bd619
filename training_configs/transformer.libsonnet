// What the transformers' configs share.
local dag = import 'dag.libsonnet';
local trainer(rate) = {
  optimizer: {
    type: 'adamw',
    lr: rate,
    weight_decay: 0.01,
    parameter_groups: [[['.'], { fused: true }]],
  },
  learning_rate_scheduler: { type: 'linear_decay', warm_up: 0.06 },
  grad_norm: 1,
  checkpointer: { type: 'atomic', keep_most_recent_by_count: 1, save_every_num_seconds: 600 },
  run_confidence_checks: false,
};

dag {
  // A larger encoder than MiniLM needs a lower one, such as 3e-5.
  learning_rate:: 1e-4,

  dataset_reader+: { budgets: [0.1, 0.2, 0.3, 0.5, 1.0] },
  data_loader: { batch_sampler: { type: 'bucket', batch_size: 32 }, quiet: true },
  min_batches_per_epoch: 50,
  model: {
    budgets: [0.2, 0.5, 1.0],
    linear_stage: {},
    selector: 'words',
    selectors: {
      words: { type: 'linear' },
      first: { type: 'first_words' },
      random: { type: 'random_words' },
    },
  },
  selector_trainer+: {
    optimizer+: {
      lr: $.learning_rate,
      parameter_groups: [[['^selector.vectors'], { lr: 5e-3, eps: 1e-4 }], [['^selector.unit'], { lr: 1e-3 }]],
    },
  },
  warm_start_trainer: trainer($.learning_rate),
  trainer: trainer($.learning_rate / 2) { validation_metric: '+mean_accuracy' },
}
