(import 'whole_texts.libsonnet')('ag_news', epochs=4) + {
  model+: { type: 'budget_cnn', num_filters: 64, dropout: 0.5 },
}
