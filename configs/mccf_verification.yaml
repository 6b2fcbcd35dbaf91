title: "3.1 mccf in paper 1's series-2 protocol"
description: >
  Each of the 14 persons is the reference in turn, trained on the m = 19 set of series 1 and tested on all of series
  2, at a threshold that is set without series 2. With "known" impostors all 13 others are in training. With
  "unknown", 6 of them, drawn at random, are not. mccf was developed on the probes of persons 01-07.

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
  impostors:
    known: {}
    unknown: {split.unknown_impostors: 6}
  reference: {from: "01", to: "14"}

synthetic:
  dataset.frame: [72, 96]
  dataset.subjects: 6
  images.size: [60, 78]
  breakdown: {}
  sweep.impostors: {known: {}, unknown: {split.unknown_impostors: 2}}
  sweep.reference: ["01", "02"]

tables:
  - name: mccf_verification
    caption: Misses of 93, and false accepts. The last two columns are with 6 impostors left out of training.
    rows: reference
    average: true
    columns:
      Missed: {impostors: known, metric: fn}
      False accepts: {impostors: known, metric: far}
      AUC: {impostors: known, metric: auc}
      Missed with 8 persons in training: {impostors: unknown, metric: fn}
      False accepts of unknown impostors: {impostors: unknown, metric: "far:unknown"}
figures:
  - {kind: histogram, at: {impostors: known}}
  - {kind: sweep, metric: fn, over: reference, at: {impostors: known}}

goals:
  - {claim: "Missed of 93, mean over the 14 persons", measured: {impostors: known, metric: fn}, at_most: 6}
  - {claim: "The same, held-out persons", measured: {impostors: known, metric: fn, reference: {from: "08"}}, at_most: 6}
  - {claim: False accepts among the other 13 persons, measured: {impostors: known, metric: far}, at_most: 0.01}
  - {claim: "The same, held-out persons' probes", measured: {impostors: known, metric: "far:held_out"}, at_most: 0.01}
