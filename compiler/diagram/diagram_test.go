package diagram

import (
	"encoding/xml"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func newSmallGraph() *Graph {
	g := &Graph{Title: "workflow.w"}
	probe := g.Add(Node{Label: "probe", Details: []string{"shell"}, Shape: Task, Change: Added})
	check := g.Add(Node{Label: "has_rows", Shape: Choice})
	g.Connect(probe, check, Normal, "")
	g.Connect(check, g.Add(Node{Label: "fail", Shape: Abort}), Failure, "n > 0")
	return g
}

func TestMermaid(t *testing.T) {
	expected := `flowchart TD
  n0["#43; probe<br/>shell"]
  n1{{"has_rows"}}
  n2(["fail"])
  n0 --> n1
  n1 -.->|"n #62; 0"| n2
  linkStyle 1 stroke:#cf222e
  style n0 fill:#dafbe1,stroke:#1a7f37,color:#1f2328
  style n2 fill:#ffffff,stroke:#cf222e,color:#1f2328
`
	if actual := newSmallGraph().Mermaid(); actual != expected {
		t.Errorf("got\n%s", actual)
	}
}

func TestTextStaysText(t *testing.T) {
	const specialText = "a\"] --> x\n``` <b>&amp; \\N %%{x}%% 日本\x00\\"
	const shown = "a\"] --> x ``` <b>&amp; \\N %%{x}%% 日本\ufffd\\"
	g := &Graph{Title: specialText}
	from := g.Add(Node{Label: specialText, Details: []string{specialText}, Shape: Task})
	g.Connect(from, g.Add(Node{Shape: Choice}), Normal, specialText)

	var image struct {
		Title string   `xml:"title"`
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(g.SVG()), &image); err != nil {
		t.Fatal(err)
	}
	if image.Title != shown || !slices.Equal(image.Texts, []string{shown, shown, shown, ""}) {
		t.Errorf("SVG shows %q", image)
	}

	text := `"(?:[\p{L}\d \]{}\x{FFFD}]|#\d+;|<br/>)+"`
	pattern := fmt.Sprintf(`^flowchart TD\n  n0\[%s\]\n  n1\{\{%[1]s\}\}\n  n0 -->\|%[1]s\| n1\n$`, text)
	if actual := g.Mermaid(); !regexp.MustCompile(pattern).MatchString(actual) {
		t.Errorf("Mermaid:\n%s", actual)
	}

	quoted := `"a\"] --> x ` + "```" + ` <b>&amp;amp; \\N %%{x}%% 日本` + "\ufffd" + `\\"`
	actual := g.DOT()
	if !strings.HasPrefix(actual, "digraph "+quoted+" {\n") || !strings.Contains(actual, "label="+quoted+"];\n") ||
		strings.Count(actual, "\n") != 7 {
		t.Errorf("DOT:\n%s", actual)
	}
}

func generateGraph(r *rand.Rand, size int, loops bool) *Graph {
	g := &Graph{}
	for i := range size {
		g.Add(Node{Label: strings.Repeat("x", 1+r.IntN(20)), Details: make([]string, r.IntN(3)), Shape: Task})
		for range min(i, r.IntN(3)) {
			g.Connect(i-1-r.IntN(min(i, 12)), i, Normal, "")
		}
		if loops {
			g.Connect(i, r.IntN(i+1), Failure, "again")
		}
	}
	return g
}

func TestNothingOverlaps(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		loops := seed%4 == 0
		g := generateGraph(r, r.IntN(30), loops)
		l := newLayout(g)
		all := slices.Concat(l.rows...)
		for i, a := range all {
			if a.x-a.width/2 < 0 || a.x+a.width/2 > l.width || a.y+a.height/2 > l.height {
				t.Fatalf("seed %d: a node is outside the image", seed)
			}
			for _, b := range all[:i] {
				if math.Abs(a.x-b.x) < (a.width+b.width)/2 && math.Abs(a.y-b.y) < (a.height+b.height)/2 {
					t.Fatalf("seed %d: two nodes overlap", seed)
				}
			}
		}
		for _, edge := range g.Edges {
			if !loops && l.nodes[edge.From].y >= l.nodes[edge.To].y {
				t.Fatalf("seed %d: an edge does not point down", seed)
			}
		}
		if svg := g.SVG(); strings.Contains(svg, "NaN") || strings.Contains(svg, "%!") {
			t.Fatalf("seed %d:\n%s", seed, svg)
		}
	}
}

func TestTreesHaveNoCrossings(t *testing.T) {
	r, g := rand.New(rand.NewPCG(1, 2)), &Graph{}
	for i := range 60 {
		g.Add(Node{Shape: Task})
		if i > 0 {
			g.Connect(r.IntN(i), i, Normal, "")
		}
	}
	if crossings := newLayout(g).countCrossings(); crossings != 0 {
		t.Errorf("%d crossings", crossings)
	}
}

func BenchmarkSVG(b *testing.B) {
	g := generateGraph(rand.New(rand.NewPCG(1, 3)), 600, false)
	for b.Loop() {
		g.SVG()
	}
}
