/* The copies of `features ring` without MPI: the lower bound for a simulator that delivers data.
 *
 *     copy RANKS ROUNDS WORDS
 */
#include <stdlib.h>
#include <string.h>

enum { WORDS_PER_HALF_PAGE = 256 };

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    const size_t rank_count = atoi(argv[1]), word_count = atoi(argv[3]);
    const size_t total_bytes = rank_count * word_count * sizeof(long);
    long *volatile out = memset(malloc(total_bytes), 1, total_bytes);
    long *volatile in = malloc(total_bytes);
    for (int round = atoi(argv[2]); round > 0; round--)
        for (size_t rank = 0; rank < rank_count; rank++) {
            long *source = out + rank * word_count;
            for (size_t i = 0; i < word_count; i += WORDS_PER_HALF_PAGE)
                source[i] = round;
            memcpy(in + (rank + 1) % rank_count * word_count, source, word_count * sizeof(long));
        }
    free(out);
    free(in);
    return 0;
}
