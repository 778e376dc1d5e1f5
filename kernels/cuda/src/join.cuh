// Formulas of two images that a kernel applies to its own result before it stores that.
#pragma once

#include "code.cuh"

// Join combines each colour of the result, own, with that of another input.
struct Join {
  enum Kind : uint8_t {
    // For linear primitives: own; own + other; (other - own) * amount + other.
    Keep, Plus, Sharpen,
    // For all: own - other; other - own.
    Minus, From,
    // For morphology: the lesser; the greater; own, unless other is NaN.
    Min, Max, KeepNaN
  } kind;
  // takesAlpha says that alpha is the other's.
  bool takesAlpha;
  float amount;
};

// Joins are applied in turn, with the inputs after the first.
struct Joins {
  int count;
  Join at[2];

  // afterSums joins the quad at sample, in rows from y on. The other inputs are T or float.
  template <class T, int Rows>
  __device__ void afterSums(const Plane& dst, const Inputs& inputs, int y, int sample, Quad (&own)[Rows]) const {
    _Pragma("unroll 1") for (int n = 0; n < count; n++) {
      const Plane& image = inputs.at[n + 1];
      const Join join = at[n];
      Quad other[Rows];
      if (sizeof(T) == 4 || image.sample == Sample::Float32) {
        UNROLL for (int i = 0; i < Rows; i++) other[i] = decode(fetch<float, 4>(image, image.nearestHeld(y + i), sample));
      } else {
        UNROLL for (int i = 0; i < Rows; i++) other[i] = decode(fetch<T, 4>(image, image.nearestHeld(y + i), sample));
      }
      const float ownSign = join.kind == Join::Plus || join.kind == Join::Minus ? 1 : -1, otherSign = join.kind == Join::Minus ? -1 : 1;
      UNROLL for (int c = 0; c < 4; c++) {
        const bool alpha = c % 2 == 1 && isAlpha(dst, c);
        if (alpha && join.takesAlpha) {
          UNROLL for (int i = 0; i < Rows; i++) own[i][c] = other[i][c];
        }
        if (alpha || join.kind == Join::Keep) continue;
        UNROLL for (int i = 0; i < Rows; i++) {
          own[i][c] = fmaf(own[i][c], ownSign, other[i][c] * otherSign);
          if (join.kind == Join::Sharpen) own[i][c] = fmaf(own[i][c], join.amount, other[i][c]);
        }
      }
    }
  }
};
