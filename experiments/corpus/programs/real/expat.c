// Parses a generated document, with and without namespaces, and hashes the events.
#include <expat.h>

#include "driver.h"

static unsigned written, opened, closed;
static uint32_t hash = 1;

static char *write_element(char *end, int depth) {
    const char *prefix = random_below(4) ? "" : "n:", *name = random_word();
    written++;
    end += sprintf(end, "<%s%s", prefix, name);
    for (int i = random_below(3); i > 0; i--) end += sprintf(end, " a%d='%s &lt; &#233;'", i, random_word());
    *end++ = '>';
    for (int i = random_below(8); i > 0; i--) {
        if (depth > 0 && random_below(2)) end = write_element(end, depth - 1);
        else end += sprintf(end, random_below(9) ? "%s &amp; caf\xc3\xa9\n" : "<!-- %s -->&sea;", random_word());
    }
    return end + sprintf(end, "</%s%s>", prefix, name);
}

static void on_start(void *user, const char *name, const char **attributes) {
    opened++;
    hash = hash_bytes(hash, name, strlen(name));
    for (; *attributes; attributes++) hash = hash_bytes(hash, *attributes, strlen(*attributes));
}

static void on_end(void *user, const char *name) { closed++; }

static void on_text(void *user, const char *text, int size) { hash = hash_bytes(hash, text, size); }

int main(void) {
    enum { SIZE = 1000000, PASSES = 8 };
    char *document = malloc(2 * SIZE);
    char *end = stpcpy(document, "<!DOCTYPE r [<!ENTITY sea 'sea of nodes'>]><r xmlns:n='urn:nodes'>");
    while (end < document + SIZE) end = write_element(end, 5);
    end = stpcpy(end, "</r>");

    bench_start();
    for (int pass = 0; pass < PASSES; pass++) {
        XML_Parser parser = pass % 2 ? XML_ParserCreateNS(NULL, '|') : XML_ParserCreate(NULL);
        XML_SetHashSalt(parser, 1);
        XML_SetElementHandler(parser, on_start, on_end);
        XML_SetCharacterDataHandler(parser, on_text);
        require(XML_Parse(parser, document, end - document, 1) == XML_STATUS_OK, "XML_Parse");
        XML_ParserFree(parser);
    }
    bench_end();
    require(opened == PASSES * (written + 1) && closed == opened, "every element is seen");
    printf("%u elements, hash %08x\n", opened, hash);
}
