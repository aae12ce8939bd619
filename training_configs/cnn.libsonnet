(import 'whole_texts.libsonnet')('ag_news', epochs=5) + {
  model+: { type: 'budget_cnn', num_filters: 64, dropout: 0.5 },
}
