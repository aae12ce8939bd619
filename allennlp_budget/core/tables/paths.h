/* Compiles kernel.h once for each instruction set, and says which of them this processor has.

   A path differs from the others only in its vector type and these few operations on it. All the
   other loops are plain C over a fixed number of channels, which the compiler vectorises. */

#include <math.h>
#include <stdint.h>
#include <string.h>

/* layout.py has the same numbers, and says what the fields mean. */
enum { CONVOLUTION, BAG, GATED, LSTM };
enum { CHANNELS = 64, BLOCK = 16, MOST_FEATURES = 4096, MOST_UNITS = 512 };

typedef struct {
    int64_t kind, column, place, size, option, numbers, weights;
} budget_pass;

typedef struct {
    const int8_t *table;
    const budget_pass *passes;
    const float *numbers;
    const int16_t *weights;
    int64_t row_bytes, blank_row, pass_count, features, outputs;
} budget_network;

typedef void (*budget_run)(const budget_network *, const void *, const void *, int64_t, float *);

#ifdef __GNUC__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PREFETCH(address) __builtin_prefetch(address)
/* GCC would otherwise merge two steps of a loop, and then fail to vectorise them. */
#define ONE_STEP_AT_A_TIME __asm__ volatile("")
#else
#define ALWAYS_INLINE __forceinline
#define PREFETCH(address)
#define ONE_STEP_AT_A_TIME
#endif

/* Any processor. PRODUCTS multiplies pairs of 16-bit weights by one pair of inputs, and adds. */
static ALWAYS_INLINE uint32_t plain_products(uint32_t sum, const int16_t *weights, int32_t both) {
    int16_t pair[2];
    memcpy(pair, &both, sizeof pair);
    return sum + (uint32_t)(weights[0] * pair[0]) + (uint32_t)(weights[1] * pair[1]);
}

#define PATH(name) name##_plain
#define TARGET
#define SUMS uint32_t
#define PRODUCTS plain_products
#include "kernel.h"

#if defined(__GNUC__) && defined(__x86_64__)
#include <immintrin.h>

#define PATH(name) name##_sse2
#define TARGET
#define SUMS __m128i
#define PRODUCTS(sums, weights, both) \
    _mm_add_epi32(sums, _mm_madd_epi16(_mm_loadu_si128((const __m128i *)(weights)), _mm_set1_epi32(both)))
#include "kernel.h"

#define PATH(name) name##_avx2
#define TARGET __attribute__((target("avx2")))
#define SUMS __m256i
#define PRODUCTS(sums, weights, both) \
    _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_loadu_si256((const __m256i *)(weights)), _mm256_set1_epi32(both)))
#include "kernel.h"

#define PATH(name) name##_avx512
#define TARGET __attribute__((target("avx512f,avx512bw")))
#define SUMS __m512i
#define PRODUCTS(sums, weights, both) \
    _mm512_add_epi32(sums, _mm512_madd_epi16(_mm512_loadu_si512(weights), _mm512_set1_epi32(both)))
#include "kernel.h"

#elif defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN)
#define HAS_NEON
#include <arm_neon.h>

static ALWAYS_INLINE int32x4_t neon_products(int32x4_t sums, const int16_t *weights, int32_t both) {
    int16x4x2_t pairs = vld2_s16(weights);
    return vmlal_n_s16(vmlal_n_s16(sums, pairs.val[0], (int16_t)both), pairs.val[1], (int16_t)(both >> 16));
}

#define PATH(name) name##_neon
#define TARGET
#define SUMS int32x4_t
#define PRODUCTS neon_products
#include "kernel.h"
#endif

/* Gives the path of this name, or NULL if the processor cannot run it. */
static inline budget_run budget_path(const char *name) {
#if defined(__GNUC__) && defined(__x86_64__)
    if (!strcmp(name, "avx512")) return __builtin_cpu_supports("avx512bw") ? run_avx512 : NULL;
    if (!strcmp(name, "avx2")) return __builtin_cpu_supports("avx2") ? run_avx2 : NULL;
    if (!strcmp(name, "sse2")) return run_sse2;
#elif defined(HAS_NEON)
    if (!strcmp(name, "neon")) return run_neon;
#endif
    return strcmp(name, "plain") ? NULL : run_plain;
}
