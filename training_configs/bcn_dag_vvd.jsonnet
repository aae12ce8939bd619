// Both dials in one archive: the WE selector and aggregated fragments, and VVD's vocabulary.
local vocabulary = import 'vvd.libsonnet';

(import 'bcn_dag.jsonnet') + vocabulary.vvd(1e-4) + {
  model+: { vocab_sizes: [300, 3000] },
}
