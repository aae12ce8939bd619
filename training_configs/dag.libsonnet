// Data-aggregated training (Parvez et al.) after a warm start, less the classifier's own layers.
local trainer = {
  grad_norm: 5,
  checkpointer: { type: 'atomic', keep_most_recent_by_count: 1 },
  run_confidence_checks: false,
};
// The epochs and the learning rates are fitted to the data when training starts, unless you give them.
local classifier_trainer = trainer {
  optimizer: {
    type: 'adam',
    parameter_groups: [[['^embedder.weight'], { fused: true }]],
  },
  learning_rate_scheduler: { type: 'linear_decay' },
};

{
  type: 'data_aggregation',
  random_seed: 13,
  numpy_seed: 13,
  pytorch_seed: 13,

  train_data_path: 'demo:train',
  validation_data_path: 'demo:validation',
  dataset_reader: {
    type: 'sampled_fragments',
    base_reader: { type: 'labelled_texts' },
    budgets: 'auto',
  },
  datasets_for_vocab_creation: ['train'],
  vocabulary: { max_vocab_size: { tokens: 30000 } },
  data_loader: {
    batch_sampler: { type: 'bucket', batch_size: 32, sorting_keys: ['tokens'] },
    quiet: true,
  },
  min_batches_per_epoch: 100,
  // The model groups each of these batches by length itself.
  validation_data_loader: { batch_size: 256 },

  model: {
    embedder: { type: 'embedding', embedding_dim: 100 },
    embedding_dropout: 0.25,
    word_dropout: 0.25,
    teacher_weight: 0.8,
    linear_teacher: 1,
    linear_start: 2,
    representation_weight: 0.3,
    initializer: { regexes: [['^embedder.weight', { type: 'normal', std: 0.02 }]] },
    linear_stage: {},
    selector: 'words',
    selectors: {
      words: { type: 'linear' },
      context: { type: 'context' },
      we: {
        type: 'word_embedding',
        embedder: { type: 'embedding', embedding_dim: 16 },
        initializer: { regexes: [['^weight', { type: 'normal', std: 0.01 }]] },
        sparsity: 1e-4,
        continuity: 2e-4,
        target: 0.5,
      },
      frequency: { type: 'frequency' },
      first: { type: 'first_words' },
      random: { type: 'random_words' },
    },
  },

  selector_trainer: trainer {
    num_epochs: 1,
    optimizer: {
      type: 'adam',
      lr: 1e-3,
      parameter_groups: [
        [['^classifier.embedder.weight'], { lr: 3e-3, fused: true }],
        // With Adam's usual eps, one sighting of a rare word moves its score as far as the steady
        // evidence for a common one.
        [['^selector.vectors'], { lr: 5e-3, eps: 1e-4 }],
        [['^selector.unit'], { lr: 1e-3 }],
      ],
    },
  },

  warm_start_trainer: classifier_trainer,
  trainer: classifier_trainer { validation_metric: '+mean_accuracy' },
}
