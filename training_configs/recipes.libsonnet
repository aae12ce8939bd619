// Mixins for bcn_dag.jsonnet and lstm_dag.jsonnet: `(import 'bcn_dag.jsonnet') + recipes.sst`.
local base(reader) = { dataset_reader+: { base_reader+: reader } };

local withoutWe = { model+: { selectors+: { we:: super.we } } };

local untaught = { model+: { teacher_weight: 0, representation_weight: 0, linear_stage: null } };

// The warm start, and nothing after it.
local wholeTexts = withoutWe + untaught {
  whole_texts:: true,
  dataset_reader+: { budgets: [1.0] },
  trainer+: $.warm_start_trainer,
  warm_start_trainer:: super.warm_start_trainer,
};

// It reads every word in the warm start, and learns what to skip after it.
local fastReader(encoder) = withoutWe + untaught {
  whole_texts:: true,
  dataset_reader+: { budgets: [1.0] },
  model+: { type: 'budget_lstm', encoder: encoder { hidden_size: 64 }, budgets: [1.0] },
};

local fixed(epochs, rate, embedding_rate) = {
  num_epochs: epochs,
  optimizer+: { lr: rate, parameter_groups: [[['^embedder.weight'], super.parameter_groups[0][1] { lr: embedding_rate }]] },
};

{
  // A word's vector moves only in the steps that have the word, so rare words are not learned by heart.
  lazy_adam::
    local lazy = {
      grad_norm:: null,
      optimizer: { type: 'lazy_adam', parameter_groups: [[['^embedder.weight'], { lazy: true }]] },
    };
    {
      warm_start_trainer+: lazy,
      // Without aggregation it is the warm start's, with that one's rates.
      trainer+: if super.trainer.optimizer.type == 'lazy_adam' then {} else lazy,
    },

  // Data

  // For a sentence or two: larger budgets, batches and learning rates.
  short_texts:: {
    local aggregates = !std.objectHasAll(self, 'whole_texts'),
    dataset_reader+: if aggregates then { budgets: [0.1, 0.2, 0.3, 0.5, 1.0] } else {},
    data_loader+: { batch_sampler+: { batch_size: 64 } },
    model+: { linear_teacher: 0.5, linear_start: 0 },
    warm_start_trainer+: fixed(3, 2e-3, 2e-3),
    trainer+: if aggregates then fixed(2, 1e-3, 1e-3) else {},
  },

  data(name):: { train_data_path: name + ':train', validation_data_path: name + ':validation' },

  is_small(rows, words):: rows * words < 2e6,

  // All of the schedule is left to training, as `allennlp-budget train` leaves it. It goes by this
  // number of texts and their mean number of words.
  sized_for(rows, words)::
    local open = fixed('auto', 'auto', 'auto');
    {
      workload: { texts: rows, words: words },
      data_loader+: { batch_sampler+: { batch_size: 'auto' } },
      min_batches_per_epoch: 'auto',
      model+: { linear_start: 0 },
      warm_start_trainer+: open,
      trainer+: open,
    },

  // `adversarial` gains under a point at small budgets and doubles the time, so reviews go without.
  imdb:: $.data('imdb') + {
    model+: { linear_start: 0 },
    warm_start_trainer+: fixed(2, 1e-3, 2e-3),
    trainer+: fixed(3, 1e-3, 1e-3),
  },

  ag_news:: $.data('ag_news') + $.short_texts,

  // SST-2. Every labelled phrase is a training example; whole sentences are evaluated.
  sst:: $.data('sst') + $.short_texts + $.lazy_adam + base({ type: 'sst_trees', subtrees: true }) + {
    local aggregates = !std.objectHasAll(self, 'whole_texts'),
    warm_start_trainer+: fixed(2, 4e-3, 4e-3),
    trainer+: if aggregates then fixed(1, 2e-3, 2e-3) else {},
    data_loader+: { batch_sampler+: { batch_size: 128 } },
    model+: { word_dropout: 0, embedding_dropout: 0.3, adversarial: 0.4 } +
            // Phrases overlap, so no linear model can be fitted without one.
            { teacher_weight: 0.5, linear_teacher: 0 },
    validation_dataset_reader: { type: 'sst_trees' },
  },

  multilabel:: base({ task: 'multilabel' }),
  regression:: base({ task: 'regression' }) + { trainer+: { validation_metric: '-mean_mse' } },

  imdb_ratings:: $.imdb + $.regression + base({ type: 'imdb_ratings' }),

  // For an export of a few hundred kilobytes: short vectors, and VVD to choose the words to keep.
  small:: withoutWe + (import 'vvd.libsonnet').vvd(1e-4) + {
    model+: { embedder+: { embedding_dim: 50 }, adversarial: 0.3 },
  },

  // For a corpus that does not fit in memory: only this many texts are held at a time.
  lazy(texts=20000):: {
    data_loader+: { max_instances_in_memory: texts },
    validation_data_loader+: { max_instances_in_memory: std.max(texts, super.batch_size) },
  },

  // Learning from more than the labels

  // The linear stage and the network answer together, at every budget.
  joined:: { model+: { join: {} } },

  // The encoder gives word vectors, labels the texts of `unlabelled_data_path`, and has a say.
  frozen(model_name, max_pieces=256):: $.joined {
    vectors: { type: 'encoder', model_name: model_name },
    teacher: { type: 'frozen_encoder' },
    model+: { frozen_encoder: { model_name: model_name, max_pieces: max_pieces } },
  },

  // For a transformer's config. It teaches the model of `small`, which is a word model's config.
  student(small, model_name)::
    local own = small + withoutWe;
    local keys = ['dataset_reader', 'data_loader', 'min_batches_per_epoch', 'warm_start_trainer', 'trainer'];
    {
      model+: { student: own.model { linear_stage:: null, join: { network_share: 0.6 } } },
      student_training: { [key]: own[key] for key in keys if std.objectHas(own, key) } +
                        { vectors: { type: 'encoder', model_name: model_name, new_words: 10000 } },
    },

  // Selection

  // Phrase or sentence aggregation. The paper's rule is 'any_word'.
  units(unit, rule='within_budget'):: { model+: { unit: unit, unit_rule: rule } },

  // The selector "context" makes the fragments, and is the default.
  in_context:: { model+: { selector: 'context', selectors+: { context: { type: 'context' } } } },

  // Lei et al.'s selector in the WE selector's place.
  rcnn_selector:: withoutWe {
    model+: { selector: 'rcnn', selectors+: { rcnn: self.we { type: 'rcnn', hidden_size: 16 } } },
  },

  // Algorithm 1 to the letter: a WE selector for each budget, over the classifier's first
  // vectors, frozen; then a fresh classifier, on the texts and all those selectors' fragments.
  algorithm_1::
    local percents = [50, 60, 70, 80, 90];
    withoutWe {
      warm_start_trainer:: null,
      dataset_reader+: {
        type: 'all_fragments',
        selectors: { ['we_' + percent]: [percent / 100] for percent in percents },
      },
      model+: {
        cut: 'threshold',
        word_dropout: 0,
        linear_start: 0,
        teacher_weight: 0,
        representation_weight: 0,
        selector: 'we_50',
        selectors+: {
          ['we_' + percent]: { type: 'word_embedding', target: percent / 100, keep_classifier: false }
          for percent in percents
        },
      },
    },

  // Baselines

  without_we:: withoutWe,
  // The labels alone: no linear stage, and no imitation of the warm classifier.
  untaught:: untaught,
  without_aggregation:: wholeTexts,

  // The selectors that the paper tries on a classifier trained without aggregation.
  baseline_selectors:: {
    model+: { selectors+: { stop_words: { type: 'stop_words' }, l1: { type: 'bag_of_words' } } },
  },

  // These two are for lstm_dag.jsonnet.
  lstm_jump(words_per_read, max_jump, max_jumps):: fastReader(
    { type: 'lstm_jump', words_per_read: words_per_read, max_jump: max_jump, max_jumps: max_jumps }
  ),
  // It learns to read about `target` of the words. With a fixed weight instead, as in the paper,
  // there is no warm start.
  skim_rnn(skim_weight=null, target=0.5)::
    local encoder = { type: 'skim_rnn', skim_size: 5, cooling: 1e-3 };
    if skim_weight != null then fastReader(encoder { skim_weight: skim_weight }) + wholeTexts
    else fastReader(encoder { skim_weight: 0.5, target: target }) + {
      // The gate starts from nothing, and must catch up with the rest.
      trainer+: { optimizer+: { parameter_groups+: [[['small_from'], { lr: 1e-2 }]] } },
    },
}
