title: "2.6 Sensitivity to what paper 2 leaves open"
description: >
  The paper gives no image size and no intensity scale, and OT as printed depends on both. Grey values from 0 to 255
  in place of 0 to 1 are the same as dividing alpha by 255 squared.

task: identification
dataset: {name: pointing04}
images: {size: "${size}"}
methods:
  - mace
  - ot
  - {name: ot, label: ot on 0-255, alpha: 7.6894e-6}
  - ot_scaled
  - {name: mace-svm, <<: &paper {training: in_sample, classifier: plain_svm}}
  - {name: ot-svm, <<: *paper}
  - {name: ot-svm, label: ot-svm on 0-255, alpha: 7.6894e-6, <<: *paper}
  - {name: ot_scaled-svm, <<: *paper}
sweep:
  size: [[36, 48], [72, 96], [144, 192], [288, 384]]
  protocol:
    random: {split: {test_fraction: 0.1}}
    across: {split: {train: {series: 1}, test: {series: 2}}}

synthetic: {dataset.subjects: 5, dataset.frame: [72, 96], sweep.size: [[36, 48], [72, 96]]}

tables:
  - name: sensitivity_paper2
    caption: Accuracy on a random tenth, as in the paper, and across series.
    rows: [method, size]
    columns:
      Random tenth: {protocol: random, metric: accuracy}
      Across series: {protocol: across, metric: accuracy}
figures:
  - {kind: sweep, name: accuracy_random, over: size, at: {protocol: random}, methods: &shown [mace, ot, ot_scaled, ot-svm]}
  - {kind: sweep, name: accuracy_across, over: size, at: {protocol: across}, methods: *shown}
