"""Names that mean something to one format or another."""

from exactpgm.graphs.graph import Graph

ODD_NAMES = [
    "<script>document.title='run'</script>", "<b>", "x&amp;y", "&nope;", "]]>", "-->", "a -> b",
    'say "hi"', "it's", "back\\slash", "ends\\", "\\N", "\\input{x}", "$x^2_i$ #1 ~50%", "%1",
    "=1+1", "'=1", "-1", "1.", "2.5", "two words", " padded ", "a,b", "a;b", "[x|y:z]", "(L)",
    "node", "graph", "Graph", "tab\there", "two\nlines", "bell\x07", "größe", "TGF-β",
    "年齢", "שלום", "trailing ",
]  # fmt: skip


def renamed(graph, names):
    """The graph with some of its nodes given other names."""
    kinds = (graph.directed, graph.undirected, graph.bidirected)
    return Graph(
        [names.get(node, node) for node in graph.nodes],
        *([(names.get(a, a), names.get(b, b)) for a, b in edges] for edges in kinds),
    )
