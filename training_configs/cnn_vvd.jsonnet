// The CNN for documents, with VVD. For DBpedia, use the parts of 'dbpedia:'.
(import 'cnn.libsonnet') + (import 'vvd.libsonnet').vvd(1e-4)
