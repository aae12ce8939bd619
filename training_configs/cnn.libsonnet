(import 'whole_texts.libsonnet')('ag_news') + {
  model+: {
    type: 'budget_cnn',
    num_filters: 32,
    dropout: 0.5,
    selectors+: { l1_frequent+: { l1: 3, frequency_power: 0.25 } },
  },
}
