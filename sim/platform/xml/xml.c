#include "sim/platform/xml/xml.h"

#include <libxml/parser.h>

#include "sim/base/diag.h"
#include "sim/base/text_file.h"

static constexpr size_t MAX_FILE_BYTES = 32 << 20;
static constexpr int MAX_LATENCY_S = 3600;

/* Only the first error is kept; libxml2 also reports the errors that follow from it. */
typedef struct {
    char *message;
    int line;
} XmlParseError;

static void record_parse_error(xmlParserCtxt *parser, const char *message, int line)
{
    XmlParseError *parse_error = parser->_private;
    if (!parse_error->message)
        *parse_error =
            (XmlParseError){ g_strchomp(g_strdelimit(g_strdup(message), "\n", ' ')), line };
}

static void handle_parser_error(void *parser, const xmlError *error)
{
    if (error->level == XML_ERR_FATAL || error->code == XML_WAR_UNDECLARED_ENTITY)
        record_parse_error(parser, error->message, error->line);
}

static void reject_entity(void *parser, [[maybe_unused]] const xmlChar *name,
                          [[maybe_unused]] int type, [[maybe_unused]] const xmlChar *public_id,
                          [[maybe_unused]] const xmlChar *system_id,
                          [[maybe_unused]] xmlChar *content)
{
    record_parse_error(parser, "entities are never expanded; write their text inline",
                       xmlSAX2GetLineNumber(parser));
    xmlStopParser(parser);
}

xmlDoc *xml_read_text(const char *text, size_t length, const char *name, GError **error)
{
    if (length == 0) {
        diag_fail(error, "%s is empty", name);
        return nullptr;
    }

    XmlParseError parse_error = { 0 };
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = &parse_error;
    parser->sax->entityDecl = reject_entity;
    xmlSetStructuredErrorFunc(parser, (xmlStructuredErrorFunc)handle_parser_error);
    g_autoptr(xmlDoc) document = xmlCtxtReadMemory(parser, text, (int)length, nullptr, nullptr,
                                                   XML_PARSE_NONET | XML_PARSE_NOBLANKS |
                                                       XML_PARSE_BIG_LINES | XML_PARSE_COMPACT);
    xmlSetStructuredErrorFunc(nullptr, nullptr);
    xmlFreeParserCtxt(parser);

    g_autofree char *message = parse_error.message;
    if (message || !document) {
        diag_fail(error, "%s:%d: bad XML: %.200s", name, MAX(1, parse_error.line),
                  message ? message : "the document cannot be parsed");
        return nullptr;
    }
    document->name = (char *)xmlCharStrdup(name);
    return g_steal_pointer(&document);
}

/* SimGrid accepts blank lines before the XML declaration, and libxml2 does not. Moving them after
 * it preserves line numbers. */
static void move_declaration_to_start(GString *bytes)
{
    const size_t blank_length = strspn(bytes->str, " \t\r\n");
    const char *end = strstr(bytes->str, "?>");
    if (!end || !g_str_has_prefix(bytes->str + blank_length, "<?xml"))
        return;
    g_string_insert_len(bytes, end + 2 - bytes->str, bytes->str, (gssize)blank_length);
    g_string_erase(bytes, 0, (gssize)blank_length);
}

xmlDoc *xml_read_file(const char *path, GError **error)
{
    g_autoptr(GString) bytes = text_file_read_bytes(path, MAX_FILE_BYTES, error);
    if (!bytes)
        return nullptr;
    move_declaration_to_start(bytes);
    return xml_read_text(bytes->str, bytes->len, path, error);
}

const char *xml_get_attribute(const xmlNode *element, const char *attribute, const char *fallback)
{
    for (const xmlAttr *candidate = element->properties; candidate; candidate = candidate->next) {
        const xmlChar *value = candidate->children ? candidate->children->content : nullptr;
        if (g_str_equal(candidate->name, attribute) && value && *value)
            return (const char *)value;
    }
    return fallback;
}

void xml_set_attribute(xmlNode *element, const char *attribute, const char *value)
{
    xmlSetProp(element, (const xmlChar *)attribute, (const xmlChar *)value);
}

bool xml_read_quantity(const xmlNode *element, const char *attribute, Unit unit, double *value,
                       GError **error)
{
    const char *text = xml_get_attribute(element, attribute, nullptr);
    if (!text)
        return true;
    if (!units_parse(text, unit, value, error))
        return xml_prefix_error(error, element, attribute);
    if (unit == UNIT_TIME && *value > MAX_LATENCY_S)
        return xml_fail(error, element, "%s: '%.60s' is too large; the limit is %ds", attribute,
                        text, MAX_LATENCY_S);
    if (unit != UNIT_TIME && *value < 1)
        return xml_fail(error, element, "%s: '%.60s' is too small; the minimum is %s", attribute,
                        text, units_serialize(1, unit, 1).text);
    return true;
}

char *xml_format_location(const xmlNode *element)
{
    return g_strdup_printf("%s:%ld", element->doc->name, xmlGetLineNo(element));
}

bool xml_fail(GError **error, const xmlNode *element, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *location = xml_format_location(element);
    return diag_fail(error, "%s: %s", location, message);
}

bool xml_prefix_error(GError **error, const xmlNode *element, const char *label)
{
    g_autofree char *location = xml_format_location(element);
    g_prefix_error(error, "%s: %s: ", location, label);
    return false;
}
