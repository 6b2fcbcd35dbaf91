title: "3.1 mccf in paper 1's series-2 protocol"
description: >
  Each of the 14 persons is the reference in turn, trained on the m = 19 set of series 1 and tested on all of series
  2, at a threshold that is set on the training images. All 13 impostors are known from training. mccf was developed
  on the probes of persons 01-07.

task: verification
dataset:
  name: pointing04
  where: {subject: {from: "01", to: "14"}}
images: {crop: center, size: [238, 314]}
reference: {subject: "${reference}"}
split:
  train: {series: 1, pose_offset: {within: 19}}
  test: {series: 2}
breakdown:
  held_out: {subject: {from: "08"}}
methods: [mccf]
sweep:
  reference: {from: "01", to: "14"}

synthetic:
  dataset.frame: [72, 96]
  dataset.subjects: 4
  images.size: [60, 78]
  breakdown: {}
  sweep.reference: ["01", "02"]

tables:
  - name: mccf_verification
    caption: Misses among 93 probes, and false accepts among 1209.
    rows: reference
    average: true
    columns:
      Missed: {metric: fn}
      False accepts: {metric: far}
      AUC: {metric: auc}
figures:
  - histogram
  - {kind: sweep, metric: fn, over: reference}

goals:
  - {claim: "Missed of 93, mean over the 14 persons", measured: {metric: fn}, at_most: 6}
  - {claim: "The same, held-out persons", measured: {metric: fn, reference: {from: "08"}}, at_most: 6}
  - {claim: False accepts among the other 13 persons, measured: {metric: far}, at_most: 0.01}
  - {claim: "The same, held-out persons' probes", measured: {metric: "far:held_out"}, at_most: 0.01}
