// The sums over a sample that src/bounded/small/least_squares.ts needs. The order of the
// additions decides the bytes of a stream.

#include "stencil.h"

/** This many rows are added to the moments in one pass. */
enum { ROWS_AT_ONCE = 4 };

/** For each row, the mean square of its numbers. Only `used` of them can be other than zero. */
EXPORT u32 meanSquares(const i32 *rows, i32 count, i32 used, double *means) {
  for (i32 n = 0; n < count; n++, rows += ROW) {
    double squares = 0;
    for (i32 i = 0; i < ROW; i++) squares += (double)rows[i] * rows[i];
    means[n] = squares / used;
  }
  return 8 * count;
}

/** For each row, the square of what `weights` miss. */
EXPORT u32 squaredMisses(const i32 *rows, i32 count, const double *weights, double *squares) {
  for (i32 n = 0; n < count; n++, rows += ROW) {
    double miss = rows[TAPS];
    for (i32 tap = 0; tap < TAPS; tap++) miss -= weights[tap] * rows[tap];
    squares[n] = miss * miss;
  }
  return 8 * count;
}

HOT void addProducts(
  double rows[][ROW + 1], const double *shares, double moments[restrict][ROW + 1]
) {
  typedef double f64x2 __attribute__((vector_size(16)));
  for (i32 i = 0; i < ROW; i++) {
    for (i32 j = 0; j <= i; j += 2) {
      f64x2 sums = *(f64x2 *)&moments[i][j];
      for (i32 n = 0; n < ROWS_AT_ONCE; n++) sums += rows[n][i] * shares[n] * *(f64x2 *)&rows[n][j];
      *(f64x2 *)&moments[i][j] = sums;
    }
  }
}

/**
 * The products of each pair in a row, summed over one row in `every` by its share of `importance`.
 */
EXPORT u32
weightedMoments(const i32 *rows, i32 count, const double *importance, i32 every, double *moments) {
  double total = 0;
  for (i32 n = 0; n < count; n++) total += importance[n];
  double sums[ROW][ROW + 1] = {}, group[ROWS_AT_ONCE][ROW + 1] = {}, shares[ROWS_AT_ONCE];
  for (i32 n = 0; n < count;) {
    for (i32 member = 0; member < ROWS_AT_ONCE; member++, n += every) {
      shares[member] = n < count ? importance[n] / total : 0;
      if (n < count) {
        for (i32 i = 0; i < ROW; i++) group[member][i] = rows[n * ROW + i];
      }
    }
    addProducts(group, shares, sums);
  }
  for (i32 i = 0; i < ROW; i++) {
    for (i32 j = 0; j <= i; j++) moments[i * ROW + j] = moments[j * ROW + i] = sums[i][j];
  }
  return 8 * ROW * ROW;
}
