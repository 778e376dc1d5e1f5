// kernels.BandMatrix.
#pragma once

struct BandRow {
  int first, count, offset;
};

struct BandMatrix {
  const BandRow* rows;
  const float* weights;
};
