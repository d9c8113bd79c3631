#include "emit/c/names.h"

/* In the lists, a `*` stands for each of the endings of the float, double and long double forms. */
static const struct {
    NameClaim claim;
    const char *words;
} lists[] = {
    {NAME_UNAVAILABLE,
     "alignas alignof asm auto bool break case char const constexpr continue default defined do "
     "double else enum extern false float for goto if inline int long nullptr register restrict "
     "return short signed sizeof static static_assert struct switch thread_local true typedef "
     "typeof typeof_unqual union unsigned void volatile while "
     "errno i386 linux math_errhandling stderr stdin stdout sun unix va_list "
     "BIG_ENDIAN BUFSIZ BYTE_ORDER DECIMAL_DIG EOF FILE FILENAME_MAX FOPEN_MAX HUGE INFINITY "
     "LITTLE_ENDIAN L_ctermid L_tmpnam MAXFLOAT NAN NFDBITS NULL PDP_ENDIAN P_tmpdir RAND_MAX "
     "TMP_MAX WCONTINUED WEXITED WNOHANG WNOWAIT WSTOPPED WUNTRACED"},
    {NAME_CALLED,
     "acos* acosh* asin* asinh* atan* atan2* atanh* cbrt* ceil* copysign* cos* cosh* erf* erfc* "
     "exp* exp2* expm1* fabs* floor* fma* fmod* log* log10* log1p* log2* nearbyint* pow* round* "
     "sin* sinh* sqrt* tan* tanh* trunc* free memcpy memmove"},
    {NAME_IN_HEADER,
     "fdim* fmax* fmin* frexp* hypot* ilogb* ldexp* lgamma* llrint* llround* logb* lrint* lround* "
     "modf* nan* nextafter* nexttoward* remainder* remquo* rint* scalbln* scalbn* tgamma* "
     "fpclassify isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan "
     "isnormal isunordered signbit "
     "abort abs aligned_alloc at_quick_exit atexit atof atoi atol atoll bsearch calloc div exit "
     "getenv labs ldiv llabs lldiv malloc mblen mbstowcs mbtowc qsort quick_exit rand realloc "
     "srand strtod strtof strtol strtold strtoll strtoul strtoull system wcstombs wctomb "
     "memchr memcmp memset strcat strchr strcmp strcoll strcpy strcspn strerror strlen strncat "
     "strncmp strncpy strpbrk strrchr strspn strstr strtok strxfrm "
     "clearerr fclose feof ferror fflush fgetc fgetpos fgets fopen fprintf fputc fputs fread "
     "freopen fscanf fseek fsetpos ftell fwrite getc getchar perror printf putc putchar puts "
     "remove rename rewind scanf setbuf setvbuf snprintf sprintf sscanf tmpfile tmpnam ungetc "
     "vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf"},
    {NAME_OF_LIBRARY,
     "main cabs* cacos* carg* casin* catan* ccos* ccosh* cexp* cimag* clog* conj* cpow* cproj* "
     "creal* csin* csinh* csqrt* ctan* ctanh* drem* exp10* finite* gamma* isinff isinfl isnanf "
     "isnanl j0* j1* jn* pow10* roundeven* scalb* significand* sincos* y0* y1* yn* signgam "
     "isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace "
     "isupper isxdigit toascii tolower toupper clock difftime longjmp mktime raise setjmp signal "
     "strftime time a64l alloca arc4random bcmp bcopy bzero clearenv ctermid dprintf drand48 ecvt "
     "erand48 fcvt fd_mask fd_set fdopen ffs ffsl ffsll fileno fmemopen fseeko ftello gcvt "
     "getdelim getline getloadavg getsubopt gettext getw index initstate jrand48 l64a lrand48 "
     "memccpy mempcpy mkdtemp mkstemp mktemp mrand48 nrand48 on_exit pclose popen posix_memalign "
     "pselect putenv putw rand_r random reallocarray realpath rindex rpmatch seed48 select "
     "setbuffer setenv setlinebuf setstate srand48 srandom stpcpy stpncpy strcasecmp strdup "
     "strncasecmp strndup strnlen strsep strsignal tempnam u_char u_int u_long u_short uint ulong "
     "unsetenv ushort valloc close execl execv execve execvp fork mmap munmap open read sleep "
     "syscall sysconf write"},
    {NAME_OF_LIBRARY, /* what else the headers of glibc declare, unless the standard is strict */
     "WEXITSTATUS WIFCONTINUED WIFEXITED WIFSIGNALED WIFSTOPPED WSTOPSIG WTERMSIG arc4random_buf "
     "arc4random_uniform be16toh be32toh be64toh clearerr_unlocked drand48_r ecvt_r erand48_r "
     "explicit_bzero fcvt_r feof_unlocked ferror_unlocked fflush_unlocked fgetc_unlocked "
     "fileno_unlocked flockfile fputc_unlocked fread_unlocked ftrylockfile funlockfile "
     "fwrite_unlocked getc_unlocked getchar_unlocked htobe16 htobe32 htobe64 htole16 htole32 "
     "htole64 initstate_r jrand48_r lcong48 lcong48_r le16toh le32toh le64toh lgamma_r lgammaf_r "
     "lgammal_r lrand48_r mkstemps mrand48_r nrand48_r open_memstream putc_unlocked "
     "putchar_unlocked qecvt qecvt_r qfcvt qfcvt_r qgcvt random_r renameat seed48_r setstate_r "
     "srand48_r srandom_r strcasecmp_l strcoll_l strerror_l strerror_r strncasecmp_l strtok_r "
     "strtoq strtouq strxfrm_l tmpnam_r va_copy va_end va_start vdprintf"},
};

static const char *const macro_prefixes[] = {
    "DBL_",   "EXIT_", "FD_",     "FLT_",    "FP_",   "HUGE_VAL", "INT16_",   "INT32_",
    "INT64_", "INT8_", "INTMAX_", "INTPTR_", "INT_",  "LDBL_",    "MATH_ERR", "MB_",
    "M_1_",   "M_2_",  "M_E",     "M_L",     "M_PI",  "M_SQRT",   "PTRDIFF_", "SEEK_",
    "SIG_",   "SIZE_", "UINT",    "WCHAR_",  "WINT_", "omp_",     "GOMP_"};

static void add_claim(Names *names, Text word, const char *ending, const NameClaim *claim) {
    const char *name = text_format(names->keys.arena, "%.*s%s", TEXT_ARGS(word), ending);
    map_put(&names->claims, name_intern(&names->keys, text_of(name)), (void *)claim);
}

void names_init(Names *names, Arena *arena) {
    *names = (Names){.keys = {.arena = arena}, .claims = {.arena = arena}};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const char *at = lists[i].words; *at; at += strspn(at, "* ")) {
            Text word = {at, strcspn(at, "* ")};
            at += word.length;
            add_claim(names, word, "", &lists[i].claim);
            if (*at == '*') {
                add_claim(names, word, "f", &lists[i].claim);
                add_claim(names, word, "l", &lists[i].claim);
            }
        }
    }
}

bool name_is_of_cpp(const char *name) {
    static const char words[] =
        " and and_eq bitand bitor catch class co_await co_return co_yield compl concept const_cast "
        "consteval constinit decltype delete dynamic_cast explicit export friend mutable namespace "
        "new noexcept not not_eq operator or or_eq private protected public reinterpret_cast "
        "requires static_cast template this throw try typeid typename using virtual xor xor_eq ";
    size_t length = strlen(name);
    for (const char *at = strstr(words, name); at; at = strstr(at + 1, name))
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

bool name_is_ours(Text name) {
    return text_starts_with(name, "ploopt_") || text_starts_with(name, "PLOOPT_");
}

/* The standard types end in `_t`, but so do a program's transposes, which may hide the types that
 * the output never mentions. */
static NameClaim claim_of_type_name(Text name) {
    if (name.length < 3 || memcmp(name.chars + name.length - 2, "_t", 2) != 0)
        return NAME_FREE;
    bool is_used =
        text_starts_with(name, "int") || text_starts_with(name, "uint") || text_is(name, "size_t");
    return is_used ? NAME_UNAVAILABLE : NAME_OF_LIBRARY;
}

NameClaim name_claim(Names *names, Text name) {
    const NameClaim *claim = map_get(&names->claims, name_intern(&names->keys, name));
    if (claim)
        return *claim;
    for (size_t i = 0; i < COUNT_OF(macro_prefixes); i++)
        if (text_starts_with(name, macro_prefixes[i]))
            return NAME_UNAVAILABLE;
    return name_is_ours(name) ? NAME_UNAVAILABLE : claim_of_type_name(name);
}

bool name_can_be_linked(Names *names, Text name) {
    for (size_t i = 0; i < name.length; i++)
        if (!is_identifier_char(name.chars[i]))
            return false;
    return name.length > 0 && (name.chars[0] < '0' || name.chars[0] > '9') &&
           name_claim(names, name) != NAME_UNAVAILABLE;
}

const char *name_make_safe(Names *names, Text wish, NameClaim allowed) {
    Arena *arena = names->keys.arena;
    char *name = arena_alloc(arena, wish.length + 1);
    for (size_t i = 0; i < wish.length; i++)
        name[i] = (char)(is_identifier_char(wish.chars[i]) ? wish.chars[i] : '_');
    name += strspn(name, "_"); /* C keeps such names for itself */
    if (*name == '\0' || (*name >= '0' && *name <= '9'))
        return text_format(arena, "v%s", name);
    return name_claim(names, text_of(name)) > allowed ? text_format(arena, "%s_", name) : name;
}
