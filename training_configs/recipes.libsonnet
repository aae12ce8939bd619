// Mixins for any config that extends dag.libsonnet: `(import 'bcn_dag.jsonnet') + recipes.sst`.
local base(reader) = { dataset_reader+: { base_reader+: reader } };

// The classifier sees only whole texts, and no selector is trained with it.
local wholeTexts = {
  dataset_reader+: { budgets: [1.0], selectors: null },
  model+: { selectors+: { we:: null } },
};

local fastReader(encoder) = wholeTexts {
  model+: { type: 'budget_lstm', encoder: encoder { hidden_size: 64 }, budgets: [1.0] },
};

{
  // Data

  data(name):: { train_data_path: name + ':train', validation_data_path: name + ':validation' },

  ag_news:: $.data('ag_news'),

  // SST-2. Every labelled phrase is a training example; whole sentences are evaluated.
  sst:: $.data('sst') + base({ type: 'sst_trees', subtrees: true }) + {
    validation_dataset_reader: { type: 'sst_trees' },
  },

  regression:: base({ task: 'regression' }) + { trainer+: { validation_metric: '-mean_mse' } },

  imdb_ratings:: $.data('imdb') + $.regression + base({ type: 'imdb_ratings' }),

  // Selection

  // Phrase or sentence aggregation. The paper's rule is 'any_word'.
  units(unit, rule='within_budget'):: { model+: { unit: unit, unit_rule: rule } },

  // Lei et al.'s selector in the WE selector's place.
  rcnn_selector:: {
    dataset_reader+: { selectors: ['rcnn'] },
    model+: {
      selector: 'rcnn',
      selectors+: { we:: super.we, rcnn: self.we { type: 'rcnn', hidden_size: 16 } },
    },
  },

  // Algorithm 1 to the letter: a WE selector for each budget, over the classifier's first
  // vectors, frozen; then a fresh classifier, on the texts and all those selectors' fragments.
  algorithm_1::
    local percents = [50, 60, 70, 80, 90];
    {
      dataset_reader+: {
        type: 'all_fragments',
        selectors: { ['we_' + percent]: [percent / 100] for percent in percents },
      },
      model+: {
        cut: 'threshold',
        word_dropout: 0,
        selector: 'we_50',
        selectors+: { we:: null } + {
          ['we_' + percent]: { type: 'word_embedding', target: percent / 100, keep_classifier: false }
          for percent in percents
        },
      },
    },

  // Baselines

  // No aggregation, and the selectors that the paper tries on such a classifier.
  baselines:: wholeTexts {
    model+: { selectors+: { stop_words: { type: 'stop_words' }, l1: { type: 'bag_of_words' } } },
  },

  // These two are for lstm_dag.jsonnet.
  lstm_jump(words_per_read, max_jump, max_jumps):: fastReader(
    { type: 'lstm_jump', words_per_read: words_per_read, max_jump: max_jump, max_jumps: max_jumps }
  ),
  skim_rnn:: fastReader({ type: 'skim_rnn', skim_size: 5, skim_weight: 0.02, cooling: 1e-3 }),
}
