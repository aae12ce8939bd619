/* From texts' rows to logits. paths.h includes this once for each instruction set.

   Sums are in integers, and each float is made by one IEEE operation after another, so a text gets
   the same bits on every path and in every batch. in_numpy.py states the same arithmetic. */

#define HELPER static TARGET ALWAYS_INLINE
#define VECTORS ((int)(BLOCK * sizeof(int32_t) / sizeof(SUMS)))
#define EACH(channel) for (int channel = 0; channel < CHANNELS; channel++)

/* The sums of one block of outputs, for each of up to four texts whose inputs lie `count` apart. */
HELPER void PATH(multiply)(const int16_t *weights, const int16_t *inputs, int64_t count, int texts, int32_t *out) {
    SUMS sums[4][VECTORS];
    memset(sums, 0, sizeof sums);
    for (int64_t first = 0; first < count; first += 8)
        for (int at = 0; at < 8; at += 2, weights += 2 * BLOCK)
            for (int text = 0; text < texts; text++) {
                int32_t both;
                memcpy(&both, inputs + text * count + first + at, sizeof both);
                for (int part = 0; part < VECTORS; part++)
                    sums[text][part] = PRODUCTS(sums[text][part], weights + part * 2 * BLOCK / VECTORS, both);
            }
    for (int text = 0; text < texts; text++)
        for (int part = 0; part < VECTORS; part++) {
            SUMS one = sums[text][part];
            memcpy(out + text * BLOCK + part * BLOCK / VECTORS, &one, sizeof one);
        }
}

HELPER float PATH(clamped)(float value, float least, float most) {
    value = value > least ? value : least;
    return value < most ? value : most;
}

/* A Padé approximant, within 0.0014 of the true value. */
HELPER float PATH(tanh)(float x) {
    x = PATH(clamped)(x, -3.625f, 3.625f);
    float square = x * x;
    return x * ((square + 105) * square + 945) / ((15 * square + 420) * square + 945);
}

/* By how many bits each of so many 16-bit states must shrink for their sum to fit in 32. */
HELPER int PATH(shift_for)(int64_t words) {
    int shift = 0;
    while (words >> shift >= 65536) shift++;
    return shift;
}

HELPER const int8_t *PATH(row)(const budget_network *network, const budget_pass *pass, int64_t row) {
    return network->table + row * network->row_bytes + pass->column;
}

/* Filters of one width, with max pooling. A row holds what its word adds at each position. */
HELPER void PATH(convolution)(const budget_network *network, const budget_pass *pass, const int64_t *rows, int64_t words, int16_t *__restrict features) {
    const float *scales = network->numbers + pass->numbers, *biases = scales + CHANNELS;
    int64_t width = pass->size, margin = pass->option;
    int16_t largest[CHANNELS];
    EACH(c) largest[c] = INT16_MIN;
    for (int64_t start = -margin; start <= words + margin - width; start++) {
        int16_t response[CHANNELS] = {0};
        for (int64_t position = 0; position < width; position++) {
            int64_t at = start + position;
            ONE_STEP_AT_A_TIME;
            const int8_t *row = PATH(row)(network, pass, 0 <= at && at < words ? rows[at] : network->blank_row);
            EACH(c) response[c] = (int16_t)(response[c] + row[position * CHANNELS + c]);
        }
        EACH(c) largest[c] = response[c] > largest[c] ? response[c] : largest[c];
    }
    EACH(c) features[c] = (int16_t)(int32_t)PATH(clamped)(largest[c] * scales[c] + biases[c], 0, 4096);
}

/* A row holds what its word adds to the logits. Their sum is taken over the root of their number. */
HELPER void PATH(bag)(const budget_network *network, const budget_pass *pass, const int64_t *rows, int64_t words, float *__restrict logits) {
    const float *scales = network->numbers + pass->numbers;
    uint32_t sums[CHANNELS] = {0};
    for (int64_t at = 0; at < words; at++) {
        ONE_STEP_AT_A_TIME;
        const int8_t *row = PATH(row)(network, pass, rows[at]);
        EACH(c) sums[c] += (uint32_t)row[c];
    }
    float root = sqrtf((float)words);
    for (int64_t c = 0; c < pass->size; c++) logits[c] += (float)(int32_t)sums[c] * scales[c] / root;
}

/* state = keep * state + add. A row holds both in 128ths, and the state is in 1,024ths. */
HELPER void PATH(gated)(const budget_network *network, const budget_pass *pass, const int64_t *rows, int64_t words, int16_t *__restrict features) {
    int16_t state[CHANNELS] = {0}, largest[CHANNELS];
    int32_t sums[CHANNELS] = {0};
    int shift = PATH(shift_for)(words);
    EACH(c) largest[c] = INT16_MIN;
    for (int64_t step = 0; step < words; step++) {
        ONE_STEP_AT_A_TIME;
        const int8_t *row = PATH(row)(network, pass, rows[pass->option ? words - 1 - step : step]);
        EACH(c) {
            int16_t keep = (int16_t)(row[c] * 256);
            int16_t kept = (int16_t)((((int32_t)state[c] * keep >> 14) + 1) >> 1);
            state[c] = (int16_t)(kept + row[CHANNELS + c] * 8);
            largest[c] = state[c] > largest[c] ? state[c] : largest[c];
            sums[c] += (int32_t)state[c] >> shift;
        }
    }
    float share = (float)(1 << shift) / (float)(8 * words);
    EACH(c) features[c] = (int16_t)((largest[c] + 4) >> 3);
    EACH(c) features[CHANNELS + c] = (int16_t)(int32_t)((float)sums[c] * share);
    EACH(c) features[2 * CHANNELS + c] = (int16_t)((state[c] + 4) >> 3);
}

/* A row holds the input's part of the four gates. The state is in 4,096ths. */
HELPER void PATH(lstm)(const budget_network *network, const budget_pass *pass, const int64_t *rows, int64_t words, int16_t *__restrict features) {
    int64_t units = pass->size, count = 4 * units, step_size = pass->option ? -1 : 1;
    const float *scales = network->numbers + pass->numbers, *state_scales = scales + count, *biases = scales + 2 * count;
    const int16_t *weights = network->weights + pass->weights;
    int16_t state[MOST_UNITS];
    int32_t sums[MOST_UNITS], products[4 * MOST_UNITS];
    float cell[MOST_UNITS], gates[4 * MOST_UNITS];
    int shift = PATH(shift_for)(words);
    for (int64_t c = 0; c < units; c++) state[c] = 0, sums[c] = 0, cell[c] = 0, features[c] = INT16_MIN;
    for (int64_t step = 0, at = pass->option ? words - 1 : 0; step < words; step++, at += step_size) {
        ONE_STEP_AT_A_TIME;
        const int8_t *row = PATH(row)(network, pass, rows[at]);
        for (int64_t c = 0; c < count; c += 64) PREFETCH(row + c);
        for (int64_t c = 0; c < count; c += BLOCK) PATH(multiply)(weights + c * units, state, units, 1, products + c);
        /* The scales halve the three sigmoids' inputs: sigmoid(x) = (1 + tanh(x / 2)) / 2. */
        for (int64_t c = 0; c < count; c++)
            gates[c] = PATH(tanh)(row[c] * scales[c] + (float)products[c] * state_scales[c] + biases[c]);
        for (int64_t c = 0; c < units; c++) {
            cell[c] = ((1 + gates[units + c]) * cell[c] + (1 + gates[c]) * gates[2 * units + c]) * 0.5f;
            state[c] = (int16_t)(int32_t)((1 + gates[3 * units + c]) * PATH(tanh)(cell[c]) * 2048);
            features[c] = state[c] > features[c] ? state[c] : features[c];
            sums[c] += (int32_t)state[c] >> shift;
        }
    }
    float share = (float)(1 << shift) / (float)words;
    for (int64_t c = 0; c < units; c++) features[units + c] = (int16_t)(int32_t)((float)sums[c] * share);
}

/* Up to four texts, which share each reading of the last layer's weights. */
HELPER void PATH(group)(const budget_network *network, const int64_t *rows, const int64_t *lengths, int texts, float *logits) {
    int64_t outputs = network->outputs, width = network->features;
    const float *scales = network->numbers, *biases = scales + outputs;
    int16_t features[4 * MOST_FEATURES];
    int32_t sums[4 * BLOCK];
    for (int text = 0; text < texts; text++) memcpy(logits + text * outputs, biases, outputs * sizeof(float));
    for (const budget_pass *pass = network->passes; pass < network->passes + network->pass_count; pass++)
        for (int64_t text = 0, start = 0; text < texts; start += lengths[text++]) {
            /* An empty text is read as one unknown word. */
            const int64_t *own = lengths[text] ? rows + start : &network->blank_row;
            int64_t words = lengths[text] ? lengths[text] : 1;
            if (pass->kind == BAG) {
                PATH(bag)(network, pass, own, words, logits + text * outputs + pass->place);
                continue;
            }
            int16_t *out = features + text * width + pass->place;
            if (pass->kind == CONVOLUTION) PATH(convolution)(network, pass, own, words, out);
            else if (pass->kind == GATED) PATH(gated)(network, pass, own, words, out);
            else PATH(lstm)(network, pass, own, words, out);
        }
    for (int64_t first = 0; first < outputs; first += BLOCK) {
        const int16_t *weights = network->weights + first * width;
        int64_t count = outputs - first < BLOCK ? outputs - first : BLOCK;
        if (texts == 4) PATH(multiply)(weights, features, width, 4, sums);
        else for (int text = 0; text < texts; text++) PATH(multiply)(weights, features + text * width, width, 1, sums + text * BLOCK);
        for (int text = 0; text < texts; text++)
            for (int64_t c = 0; c < count; c++)
                logits[text * outputs + first + c] += (float)sums[text * BLOCK + c] * scales[first + c];
    }
}

static TARGET void PATH(run)(const budget_network *network, const void *all_rows, const void *all_lengths, int64_t texts, float *logits) {
    const int64_t *rows = all_rows, *lengths = all_lengths;
    for (int64_t first = 0; first < texts; first += 4) {
        int count = texts - first < 4 ? (int)(texts - first) : 4;
        PATH(group)(network, rows, lengths + first, count, logits + first * network->outputs);
        for (int text = 0; text < count; text++) rows += lengths[first + text];
    }
}

#undef EACH
#undef VECTORS
#undef HELPER
#undef PRODUCTS
#undef SUMS
#undef TARGET
#undef PATH
