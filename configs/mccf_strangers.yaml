title: "3.2 mccf against impostors that it has never seen"
description: >
  The same protocol with four persons left out of training: 11-14 when the reference is one of 01-07, and 01-04 when
  it is one of 08-14. Their 372 images of series 2 are the unknown impostors.

task: verification
dataset:
  name: pointing04
  where: {subject: {from: "01", to: "14"}}
images: {crop: center, size: [238, 314]}
reference: {subject: "${reference}"}
split:
  train: {series: 1, pose_offset: {within: 19}}
  test: {series: 2}
methods: [mccf]
sweep:
  reference:
    "01": &first {split.train.subject: {to: "10"}}
    "02": *first
    "03": *first
    "04": *first
    "05": *first
    "06": *first
    "07": *first
    "08": &last {split.train.subject: {from: "05"}}
    "09": *last
    "10": *last
    "11": *last
    "12": *last
    "13": *last
    "14": *last

synthetic:
  dataset.frame: [72, 96]
  dataset.subjects: 5
  images.size: [60, 78]
  split.test: {series: 2, tilt: 0}
  sweep.reference: {"01": {split.train.subject: {to: "03"}}}

tables:
  - name: mccf_strangers
    caption: Misses among 93 probes, and false accepts among the nine known impostors and the four unknown ones.
    rows: reference
    average: true
    columns:
      Missed: {metric: fn}
      Known impostors accepted: {metric: "far:known"}
      Unknown impostors accepted: {metric: "far:unknown"}
figures: [histogram]
