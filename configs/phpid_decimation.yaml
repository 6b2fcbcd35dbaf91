title: "1.2 Fewer pixels: error and running time"
description: >
  Saumard et al. 2019, section 6.4. Every (k+1)-th row and column of the images is dropped before correlating, on
  the m = 19 set. The planes' scale changes with k, so the bandwidth is chosen again each time, on the m = 4 set.

task: verification
dataset:
  name: pointing04
  where: {series: 1, subject: {from: "01", to: "14"}, pose_offset: {within: 19}}
images: {crop: center, size: [238, 314], keep: "${keep}"}
reference: {subject: "01", pose_offset: 0}
split:
  calibrate: {pose_offset: {within: 4}}
  train: {pose_offset: {within: 19}}
  test: {pose_offset: {within: 19}}
  allow_overlap: true
methods: [ksr, {name: pce, threshold: errors}]
cache: none                         # so that every time is measured in this run, on the same threads
sweep:
  keep: [1/2, 2/3, 3/4, 4/5, 5/6, 6/7, 7/8, 8/9, 9/10, 10/11, full]

synthetic: {dataset.frame: [96, 128], images.size: [80, 104], sweep.keep: [1/2, 2/3, 4/5, full]}

tables:
  - name: decimation
    caption: The time covers the planes, the 546 x 546 distances and the smoothing.
    rows: keep
    columns:
      KSR all: {method: ksr, metric: mse, tested_on: all}
      KSR leave-one-out: {method: ksr, metric: mse, tested_on: loo}
      KSR AUC: {method: ksr, metric: auc, tested_on: loo}
      Bandwidth: {method: ksr, metric: bandwidth, tested_on: all}
      KSR seconds: {method: ksr, metric: total_seconds, tested_on: all}
      PCE all: {method: pce, metric: mse, tested_on: all}
      PCE AUC: {method: pce, metric: auc, tested_on: all}
figures:
  - {kind: sweep, metric: mse, over: keep, methods: ksr, caption: "The paper's Fig. 8, top."}
  - kind: sweep
    metric: total_seconds
    over: keep
    methods: ksr
    at: {tested_on: all}
    caption: The paper's Fig. 8, bottom. Its times are from other hardware and other code.
  - {kind: roc, at: {keep: 4/5, tested_on: loo}}
  - {kind: confusion, at: {keep: 4/5, tested_on: loo}}

claims:
  - claim: Keeping 1 of 2 pixels, the MSE is 4.81%
    published: 0.0481
    measured: {method: ksr, metric: mse, keep: 1/2, tested_on: all}
    tolerance: 0.005
    note: &again We choose the bandwidth again for each size. With the full-size one kept, the paper's trend returns.
  - claim: Keeping 4 of 5 pixels, the MSE is about 1.5%
    published: 0.015
    measured: {method: ksr, metric: mse, keep: 4/5, tested_on: all}
    tolerance: 0.005
    note: *again
  - claim: More pixels give a lower MSE (the fall from 1 of 2 to the full size)
    published: lower
    measured: {method: ksr, metric: mse, keep: 1/2, tested_on: all}
    minus: {method: ksr, metric: mse, keep: full, tested_on: all}
    at_least: 0.01
    note: *again
  - claim: More pixels take longer (seconds added from 1 of 2 to the full size)
    published: longer
    measured: {method: ksr, metric: total_seconds, keep: full, tested_on: all}
    minus: {method: ksr, metric: total_seconds, keep: 1/2, tested_on: all}
    at_least: 0
  - claim: Keeping 1 of 2 pixels, it takes 0.5 s
    published: 0.5
    measured: {method: ksr, metric: total_seconds, keep: 1/2, tested_on: all}
    note: &machine Other hardware and code, and the paper does not say what it timed.
  - claim: Keeping 4 of 5 pixels, it takes under 6 s
    published: 6
    measured: {method: ksr, metric: total_seconds, keep: 4/5, tested_on: all}
    note: *machine
  - claim: At the full size it takes 11 s
    published: 11
    measured: {method: ksr, metric: total_seconds, keep: full, tested_on: all}
    note: *machine
