package diagram

import (
	"cmp"
	"math"
	"slices"
)

// The layout is Sugiyama's: nodes are assigned to rows so that edges point down, each row
// is ordered to reduce edge crossings, and each node is moved towards its neighbours.

const (
	margin    = 20.0
	rowGap    = 44.0
	columnGap = 24.0
	dummyGap  = 14.0
	sweeps    = 8
)

// vertex is a node, or a dummy vertex where edges pass through a row.
type vertex struct {
	x, y, width, height float64
	row, column         int
	isDummy             bool
	up, down            []*vertex
}

type layout struct {
	nodes []*vertex
	rows  [][]*vertex
	// routes contains, for each edge, its vertices from top to bottom.
	routes []route
	// rowHeights is the height of the tallest node in each row.
	rowHeights    []float64
	width, height float64
}

// route is an edge from top to bottom. The successor of a dummy vertex is down[0].
type route struct {
	top, next, bottom *vertex
	upward            bool
}

func newLayout(g *Graph) *layout {
	l := &layout{}
	for _, node := range g.Nodes {
		width, height := node.size()
		l.nodes = append(l.nodes, &vertex{width: width, height: height})
	}
	l.assignRows(g)
	l.routeEdges(g)
	l.orderRows()
	l.assignCoordinates(g)
	return l
}

// assignRows puts each node below its predecessors. An edge that closes a cycle points up.
func (l *layout) assignRows(g *Graph) {
	successors := make([][]int, len(g.Nodes))
	for _, edge := range g.Edges {
		successors[edge.From] = append(successors[edge.From], edge.To)
	}
	finished := make([]int, 0, len(g.Nodes))
	postorder := make([]int, len(g.Nodes))
	var visit func(int)
	visit = func(node int) {
		if postorder[node] != 0 {
			return
		}
		postorder[node] = -1
		for _, next := range successors[node] {
			visit(next)
		}
		finished = append(finished, node)
		postorder[node] = len(finished)
	}
	for node := range g.Nodes {
		visit(node)
	}
	predecessors := make([][]int, len(g.Nodes))
	for _, edge := range g.Edges {
		top, bottom := edge.From, edge.To
		if postorder[top] < postorder[bottom] {
			top, bottom = bottom, top
		}
		if top != bottom {
			predecessors[bottom] = append(predecessors[bottom], top)
		}
	}
	for _, node := range slices.Backward(finished) {
		for _, above := range predecessors[node] {
			l.nodes[node].row = max(l.nodes[node].row, l.nodes[above].row+1)
		}
	}
	for _, v := range l.nodes {
		l.insert(v)
	}
}

func (l *layout) insert(v *vertex) {
	for len(l.rows) <= v.row {
		l.rows = append(l.rows, nil)
	}
	v.column, l.rows[v.row] = len(l.rows[v.row]), append(l.rows[v.row], v)
}

func linkVertices(above, below *vertex) {
	above.down, below.up = append(above.down, below), append(below.up, above)
}

// routeEdges routes long edges through dummy vertices. Edges with the same style and target share them, which
// keeps many error transitions from filling the image.
func (l *layout) routeEdges(g *Graph) {
	type bundle struct {
		bottom *vertex
		line   EdgeStyle
		upward bool
	}
	dummyChains := map[bundle][]*vertex{}
	for _, edge := range g.Edges {
		r := route{top: l.nodes[edge.From], bottom: l.nodes[edge.To]}
		if r.top.row > r.bottom.row {
			r = route{top: r.bottom, bottom: r.top, upward: true}
		}
		if span := r.bottom.row - r.top.row; span > 0 {
			key := bundle{r.bottom, edge.Style, r.upward}
			chain := dummyChains[key]
			if chain == nil {
				chain = []*vertex{r.bottom}
			}
			for len(chain) < span {
				dummy := &vertex{row: r.bottom.row - len(chain), isDummy: true}
				l.insert(dummy)
				linkVertices(dummy, chain[len(chain)-1])
				chain = append(chain, dummy)
			}
			dummyChains[key], r.next = chain, chain[span-1]
			linkVertices(r.top, r.next)
		}
		l.routes = append(l.routes, r)
	}
}

// orderRows sorts each row by its neighbours' mean column, in alternating sweeps, and keeps the best order.
func (l *layout) orderRows() {
	var best [][]*vertex
	fewest := math.MaxInt
	for sweep := 0; sweep <= sweeps && fewest > 0; sweep++ {
		l.sweep(sweep%2 == 0, func(row []*vertex, neighbours func(*vertex) []*vertex) {
			for _, v := range row {
				v.x = computeMean(neighbours(v), float64(v.column), func(n *vertex) float64 {
					return float64(n.column)
				})
			}
			slices.SortStableFunc(row, func(a, b *vertex) int { return cmp.Compare(a.x, b.x) })
			assignColumns(row)
		})
		if crossings := l.countCrossings(); crossings < fewest {
			fewest, best = crossings, best[:0]
			for _, row := range l.rows {
				best = append(best, slices.Clone(row))
			}
		}
	}
	l.rows = best
	for _, row := range l.rows {
		assignColumns(row)
	}
}

func assignColumns(row []*vertex) {
	for column, v := range row {
		v.column = column
	}
}

func (l *layout) sweep(down bool, visit func(row []*vertex, neighbours func(*vertex) []*vertex)) {
	for i := range l.rows {
		if down {
			visit(l.rows[i], func(v *vertex) []*vertex { return v.up })
		} else {
			visit(l.rows[len(l.rows)-1-i], func(v *vertex) []*vertex { return v.down })
		}
	}
}

func computeMean(vertices []*vertex, otherwise float64, value func(*vertex) float64) float64 {
	if len(vertices) == 0 {
		return otherwise
	}
	sum := 0.0
	for _, v := range vertices {
		sum += value(v)
	}
	return sum / float64(len(vertices))
}

func (l *layout) countCrossings() (count int) {
	for _, row := range l.rows {
		// ends contains, sorted, the columns at which the edges seen so far end.
		var ends []int
		for _, v := range row {
			for _, below := range v.down {
				after, _ := slices.BinarySearch(ends, below.column+1)
				count += len(ends) - after
			}
			for _, below := range v.down {
				at, _ := slices.BinarySearch(ends, below.column+1)
				ends = slices.Insert(ends, at, below.column)
			}
		}
	}
	return count
}

func (l *layout) assignCoordinates(g *Graph) {
	for _, row := range l.rows {
		spaceRow(row, make([]float64, len(row)))
	}
	for sweep := range 4 * sweeps {
		l.sweep(sweep%2 == 0, func(row []*vertex, _ func(*vertex) []*vertex) {
			desiredX := make([]float64, len(row))
			for i, v := range row {
				desiredX[i] = v.getDesiredX()
			}
			spaceRow(row, desiredX)
		})
	}
	l.straighten()
	left, right, top := 0.0, 0.0, margin
	if len(l.nodes) > 0 {
		left, right = l.nodes[0].x, l.nodes[0].x
	}
	for _, row := range l.rows {
		tallest := 0.0
		for _, v := range row {
			left, right, tallest = min(left, v.x-v.width/2), max(right, v.x+v.width/2), max(tallest, v.height)
		}
		for _, v := range row {
			v.y = top + tallest/2
		}
		l.rowHeights, top = append(l.rowHeights, tallest), top+tallest+rowGap
	}
	for i, edge := range g.Edges {
		if r := l.routes[i]; r.next != nil {
			middle, half := (r.top.x+r.next.x)/2, measureLabel(edge.Label)/2
			left, right = min(left, middle-half), max(right, middle+half)
		}
	}
	for _, row := range l.rows {
		for _, v := range row {
			v.x += margin - left
		}
	}
	l.width, l.height = right-left+2*margin, max(top-rowGap, margin)+margin
}

// getDesiredX returns the weighted mean x of v's neighbours. Those of the same type, node or dummy, dominate, so
// that nodes align with nodes and long edges are straight.
func (v *vertex) getDesiredX() float64 {
	sum, weights := 0.0, 0.0
	for _, side := range [][]*vertex{v.up, v.down} {
		for _, neighbour := range side {
			weight := 1.0
			if neighbour.isDummy != v.isDummy {
				weight = 0.05
			}
			sum, weights = sum+weight*neighbour.x, weights+weight
		}
	}
	if weights == 0 {
		return v.x
	}
	return sum / weights
}

// straighten aligns each chain of vertices vertically, as far as space allows.
func (l *layout) straighten() {
	done := map[*vertex]bool{}
	for _, v := range slices.Concat(l.rows...) {
		var run []*vertex
		left, right := math.Inf(-1), math.Inf(1)
		for ; v != nil && !done[v]; v = v.findChainSuccessor() {
			low, high := l.getFreeRange(v)
			if run != nil && max(left, low) > min(right, high) {
				break
			}
			left, right, run, done[v] = max(left, low), min(right, high), append(run, v), true
		}
		x := min(max(computeMean(run, 0, func(v *vertex) float64 { return v.x }), left), right)
		for _, v := range run {
			v.x = x
		}
	}
}

// findChainSuccessor returns the only successor of v's type, if v is that vertex's only predecessor of the type.
func (v *vertex) findChainSuccessor() *vertex {
	findOnlySameType := func(vertices []*vertex) *vertex {
		isOtherType := func(other *vertex) bool { return other.isDummy != v.isDummy }
		sameType := slices.Compact(slices.DeleteFunc(slices.Clone(vertices), isOtherType))
		if len(sameType) != 1 {
			return nil
		}
		return sameType[0]
	}
	if below := findOnlySameType(v.down); below != nil && findOnlySameType(below.up) == v {
		return below
	}
	return nil
}

// getFreeRange returns the range of x in which v fits between its neighbours in the row.
func (l *layout) getFreeRange(v *vertex) (left, right float64) {
	row := l.rows[v.row]
	left, right = math.Inf(-1), math.Inf(1)
	if v.column > 0 {
		left = row[v.column-1].x + getMinDistance(row[v.column-1], v)
	}
	if v.column+1 < len(row) {
		right = row[v.column+1].x - getMinDistance(v, row[v.column+1])
	}
	return left, right
}

// getMinDistance returns the minimum distance between the centers of two neighbours.
func getMinDistance(a, b *vertex) float64 {
	if a.isDummy && b.isDummy {
		return dummyGap
	}
	return (a.width+b.width)/2 + columnGap
}

// spaceRow moves a row's vertices as close to desiredX as their order and widths allow.
// Vertices that would overlap move as one block, in which nodes have more weight than dummy vertices.
func spaceRow(row []*vertex, desiredX []float64) {
	type block struct {
		first       int
		sum, weight float64
	}
	var blocks []block
	offsets := make([]float64, len(row))
	for i, v := range row {
		if i > 0 {
			offsets[i] = offsets[i-1] + getMinDistance(row[i-1], v)
		}
		weight := 1.0
		if v.isDummy {
			weight = 0.05
		}
		b := block{first: i, sum: weight * (desiredX[i] - offsets[i]), weight: weight}
		for last := len(blocks) - 1; last >= 0 && blocks[last].sum/blocks[last].weight > b.sum/b.weight; last-- {
			b = block{blocks[last].first, blocks[last].sum + b.sum, blocks[last].weight + b.weight}
			blocks = blocks[:last]
		}
		blocks = append(blocks, b)
	}
	end := len(row)
	for _, b := range slices.Backward(blocks) {
		for i := b.first; i < end; i++ {
			row[i].x = b.sum/b.weight + offsets[i]
		}
		end = b.first
	}
}
