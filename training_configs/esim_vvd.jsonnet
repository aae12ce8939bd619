// ESIM for sentence pairs, with VVD. The reader also takes SNLI's and MNLI's files.
(import 'esim.libsonnet') + (import 'vvd.libsonnet').vvd(1e-4)
