package analysis

import (
	"cmp"
	"fmt"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

func (a *application) analyzeBundle(block decode.UnevaluatedBlock) {
	a.analyzeHeader(a.enterOwnScope(block))
	a.model.Bundle = &model.Bundle{}
	listed, source := a.body.Untyped("coordinators"), a.body.RangeOf("coordinators")
	if eval.IsSequence(listed) || eval.IsMapping(listed) {
		for _, value := range listed.AsValueSlice() {
			if callee := a.resolveReference(value, source, release.KindCoordinator); callee != nil {
				call := model.Call{Range: source, Callee: a.resolveCallee(callee, source)}
				a.addMember(&model.Member{Range: source, Call: call}, a.body.Block)
			}
		}
	} else if listed.IsKnown() && !listed.IsNull() {
		a.Errorf(source, diag.WrongType, "coordinators takes a list, as in [coordinator.NAME], and this is %s.",
			eval.Describe(listed))
	}
	for _, nested := range a.block.Nested("member") {
		instances, _ := nested.Instances()
		for _, instance := range instances {
			a.analyzeMember(instance)
		}
	}
	a.checkMemberNames()
	a.model.Bundle.KickOff, _ = newScheduleDecoder(a.Collector, a.target, a.body.Block).readTime("kick_off")
	a.evaluateRemaining()
}

func (a *application) analyzeMember(instance decode.Instance) {
	body := instance.Evaluate()
	member := &model.Member{
		Label: instance.Name(), Block: body.Block, Range: instance.Range, Name: body.Value("name"),
		Call: a.newCall(body, "use", release.KindCoordinator),
	}
	if member.Callee == nil && !member.AppPath.IsSet() {
		return
	}
	if instance.HasKey {
		member.Label += fmt.Sprintf("[%q]", instance.Key)
	}
	if !member.Name.IsSet() {
		member.Name = model.NewText(config.FormatInstanceName(instance), member.Range)
	}
	member.Name = member.Name.With(el.Text(a.target.NamePrefix), member.Name.Expr)
	a.addMember(member, body.Block)
}

// addMember adds a member that block declares.
func (a *application) addMember(member *model.Member, block *model.Block) {
	if !member.Name.IsSet() {
		name, known := member.Callee.Name.Static()
		if !known {
			name = a.target.NamePrefix + member.Callee.InstanceName
		}
		member.Name = model.Value{Expr: el.Literal(name), Range: member.Range}
	}
	a.bindScheduledCall(&member.Call, block)
	a.model.Bundle.Members = append(a.model.Bundle.Members, member)
}

// checkMemberNames finds members with the same name or label.
func (a *application) checkMemberNames() {
	byName, byLabel := map[string]*model.Member{}, map[string]*model.Member{}
	for _, member := range a.model.Bundle.Members {
		name := el.Display(member.Name.Expr)
		if other := cmp.Or(byName[name], byLabel[member.Label]); other != nil {
			a.Errorf(member.Range, diag.DuplicateName,
				"The member at %s is named %q too, which Oozie rejects (E1304). Use member blocks with distinct "+
					"labels.", diag.FormatLocation(other.Range), name)
		}
		byName[name] = member
		if member.Label != "" {
			byLabel[member.Label] = member
		}
	}
}
