// A CNN on aggregated fragments. It learns from a small corpus sooner than BCN does.
(import 'dag.libsonnet') + {
  model+: {
    type: 'budget_cnn',
    num_filters: 64,
    filter_widths: [1, 2, 3],
    with_bag: true,
    dropout: 0.3,
  },
}
