# corrface run examples/own_code.yaml
task: identification
dataset: {name: synthetic, like: ncku, subjects: 8, frame: [48, 48], where: {mirrored: false}}
methods:
  - ot
  - {name: correlation, label: fractional power, filter: "own_code.py:fractional_power", power: 0.7}
  - {name: ksr, label: city-block KSR, distance: "own_code.py:city_block"}
  - {name: "own_code.py:pca_svm", label: PCA and SVM, components: 30}
