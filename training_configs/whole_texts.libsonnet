// The setting of Chen et al. (2019): whole texts, and the 10,000 commonest words to start from.
local dag = import 'dag.libsonnet';
local sizes = [100, 300, 1000, 3000];

function(data, epochs=null) dag {
  train_data_path: data + ':train',
  validation_data_path: data + ':validation',
  dataset_reader: { type: 'labelled_texts' },
  vocabulary: { max_vocab_size: { tokens: 10000 } },
  data_loader+: { batch_sampler+: { batch_size: 64 } },
  warm_start_trainer:: null,
  selector_trainer:: null,

  model: {
    embedder: { type: 'embedding', embedding_dim: 64 },
    embedding_dropout: 0.2,
    initializer: { regexes: [['^embedder.weight', { type: 'normal', std: 0.1 }]] },
    budgets: [1.0],
    vocab_sizes: sizes,
    selector: 'l1',
    selectors: {
      l1: { type: 'bag_of_words' },
      l1_frequent: { type: 'bag_of_words', frequency_power: 0.5 },
      frequency: { type: 'frequency' },
      tfidf: { type: 'tfidf' },
      first: { type: 'first_words' },
      random: { type: 'random_words' },
    },
  },

  trainer+: {
    [if epochs != null then 'num_epochs']: epochs,
    // Not vocab_auc: it is relative to full accuracy, so a model that learned nothing scores 1.
    validation_metric: ['+accuracy'] + ['+vocab_accuracy@' + size for size in sizes],
    optimizer: { type: 'adam', lr: 5e-3, parameter_groups: [] },
  },
}
