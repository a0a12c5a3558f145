package lower

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/magiconair/properties"

	"github.com/howdah-hcl/howdah/schema/release"
)

func TestJobPropertiesReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	pieces := []string{"a", " ", "=", ":", "#", "!", `\`, `\u0041`, "\n", "\r", "\t", "é", "日", "${x}"}
	generateText := func() (s string) {
		for range 1 + random.IntN(5) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 2000 {
		app := &release.Application{
			Address:    release.Address(generateText()),
			Properties: map[string]string{generateText(): generateText(), generateText(): generateText()},
			Params:     []release.Param{{Key: generateText(), Description: generateText()}},
		}
		data := (&Application{Application: app}).formatProperties()
		decoded, err := (&properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}).LoadBytes(data)
		if err != nil || !maps.Equal(decoded.Map(), app.Properties) {
			t.Fatalf("%q was written as %s: %v", app.Properties, data, err)
		}
	}
}
