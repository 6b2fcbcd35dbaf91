title: "3.4 What each part of mccf buys"
description: >
  Pointing'04 from series 1 to series 2, with one part of mccf switched off at a time, and then all of them but the
  whitening. The parts were chosen on persons 01-07, before this table was made for all 15.

task: identification
dataset: {name: pointing04}
images: {crop: "${crop}"}
split:
  train: {series: 1}
  test: {series: 2}
methods:
  - mccf
  - {name: mccf, label: one zoom, zooms: [1]}
  - {name: mccf, label: no tilted views, tilt: 0, wide_tilt: 0}
  - {name: mccf, label: no whitening, whitening: 0}
  - {name: mccf, label: rigid templates, part_shift: 0}
  - {name: mccf, label: equal parts, weigh_parts: false}
  - {name: mccf, label: no discrimination and one look, discriminate: false, look_again_below: 0}
  - {name: mccf, label: one look, look_again_below: 0}
  - {name: mccf, label: no rivalry, rivalry: 0}
  - name: mccf
    label: whitening alone
    <<: {zooms: [1], tilt: 0, part_shift: 0, weigh_parts: false, discriminate: false, look_again_below: 0, rivalry: 0}
sweep:
  crop:
    none: {images.size: [72, 96]}
    face: {images.size: [96, 96]}

synthetic:
  dataset.subjects: 4
  dataset.frame: [72, 96]
  dataset.where: {tilt: 0}
  sweep.crop: {none: {images.size: [48, 64]}, face: {images.size: [48, 48]}}

tables:
  - name: ablation
    caption: Rank-1 accuracy and EER on 1395 probes, where one probe is 0.07 points.
    columns:
      Whole frame: {crop: none, metric: accuracy}
      Whole frame EER: {crop: none, metric: eer}
      Face box: {crop: face, metric: accuracy}
      Face box EER: {crop: face, metric: eer}
figures:
  - {kind: bars, name: eer, metric: eer, over: crop}
