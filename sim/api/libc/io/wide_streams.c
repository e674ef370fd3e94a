/* Wide characters on the standard streams, for std::wcout and std::wcin. glibc supports only bytes
 * on these streams, so each character is converted here. */
#include <limits.h>
#include <stdio.h>
#include <wchar.h>

#include "sim/api/wrap.h"

static bool is_byte_stream(FILE *stream)
{
    return fwide(stream, 0) < 0;
}

WRAP(wint_t, fputwc, (wchar_t character, FILE *stream))
{
    if (!is_byte_stream(stream))
        return fputwc(character, stream);
    return fprintf(stream, "%lc", (wint_t)character) < 0 ? WEOF : (wint_t)character;
}
WRAP_ALIAS(putwc, fputwc);
WRAP_ALIAS(putwc_unlocked, fputwc);
WRAP_ALIAS(fputwc_unlocked, fputwc);

WRAP(wint_t, fgetwc, (FILE * stream))
{
    if (!is_byte_stream(stream))
        return fgetwc(stream);
    mbstate_t state = {};
    for (int byte; (byte = getc(stream)) != EOF;) {
        wchar_t character;
        const size_t length = mbrtowc(&character, &(char){ (char)byte }, 1, &state);
        if (length != (size_t)-2) /* the sequence is complete, or invalid */
            return length == (size_t)-1 ? WEOF : (wint_t)character;
    }
    return WEOF;
}
WRAP_ALIAS(getwc, fgetwc);
WRAP_ALIAS(getwc_unlocked, fgetwc);
WRAP_ALIAS(fgetwc_unlocked, fgetwc);

WRAP(wint_t, ungetwc, (wint_t character, FILE *stream))
{
    if (!is_byte_stream(stream))
        return ungetwc(character, stream);
    char bytes[MB_LEN_MAX];
    size_t length = wcrtomb(bytes, (wchar_t)character, &(mbstate_t){});
    if (length == (size_t)-1)
        return WEOF;
    for (; length > 0; length--)
        if (ungetc((unsigned char)bytes[length - 1], stream) == EOF)
            return WEOF;
    return character;
}
